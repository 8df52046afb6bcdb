// Parses the command line, runs one command, and turns its errors into an exit status.
#include "compiler/cli/Command.h"
#include "compiler/cli/Report.h"
#include "nnc/nnc.hpp"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"

#include <CLI/CLI.hpp>

using namespace llvm;

namespace nnc::cli {
namespace {

enum ExitStatus : uint8_t { Success, BadInput, WrongCall };

struct UsageError : ErrorInfo<UsageError, StringError> {
  using ErrorInfo::ErrorInfo;
  static inline char ID = 0;
};

class Parser : public Flags {
public:
  Parser(CLI::App &app, Command &command) : app(app), command(command) {}

  void add(const std::string &name, const std::string &value, Variable variable,
           const std::string &help) override {
    std::visit([&](auto *target) { add(name, *target, help)->option_text(value); }, variable);
  }

  void addChoice(const std::string &name, std::vector<std::string> choices, std::string &variable,
                 const std::string &help) override {
    add(name, variable, help)->check(CLI::IsMember(choices))->option_text(join(choices, "|"));
  }

  void addOutput(const std::string &name, std::string &path, const std::string &help) override {
    add(name, "FILE", &path, help);
    command.outputPaths.push_back(&path);
  }

  void addModel(const std::string &help) override {
    app.add_option("model", command.model, help)->required()->option_text(" ");
  }

private:
  template <class T>
  CLI::Option *add(const std::string &name, T &target, const std::string &help) {
    std::string names = (name.size() > 1 ? "--" : "-") + name;
    if constexpr (std::is_same_v<T, bool>) {
      return app.add_flag(names, target, help);
    } else {
      CLI::Option *option = app.add_option(names, target, help)->allow_extra_args(false);
      if constexpr (std::is_same_v<T, std::vector<double>>)
        option->delimiter(',');
      if constexpr (std::is_arithmetic_v<T>)
        option->check([](const std::string &text) {
          return text.starts_with('-') ? "the number may not be negative" : "";
        });
      return option;
    }
  }

  CLI::App &app;
  Command &command;
};

ExitStatus report(Error error) {
  if (!error)
    return Success;
  ExitStatus status = error.isA<UsageError>() ? WrongCall : BadInput;
  std::string message = toString(std::move(error));
  for (StringRef line : split(StringRef(message).rtrim(), '\n'))
    errs() << printable(line) << '\n';
  return status;
}

Error execute(Command &command) {
  for (const std::string *path : command.outputPaths)
    if (Error error = command.checkOutput(*path))
      return error;
  std::string subject = command.model.empty() ? "nnc" : command.model;
  try {
    return command.run();
  } catch (const Exception &exception) {
    StringRef message = exception.what();
    message.consume_front(subject + ": ");
    return createStringError(subject + ": error: " + message);
  } catch (const std::bad_alloc &) {
    return createStringError(subject + ": error: out of memory");
  }
}

/// The arguments in the reverse order that CLI11 takes, with two dashes on each long option. Its
/// own support for one dash would read a mistyped `-outptu` as `-o utptu`.
std::vector<std::string> withTwoDashes(const CLI::App &app, ArrayRef<char *> given) {
  std::vector<std::string> arguments;
  const CLI::App *command = given.empty() ? nullptr : app.get_subcommand_no_throw(given[0]);
  bool isValue = false, optionsEnded = false;
  for (StringRef argument : given) {
    bool isLong = !isValue && !optionsEnded && argument.size() > 2 && argument[0] == '-' &&
                  isAlpha(argument[1]);
    arguments.push_back((isLong ? "-" : "") + argument.str());
    optionsEnded |= !isValue && argument == "--";
    const CLI::Option *option = command ? command->get_option_no_throw(arguments.back()) : nullptr;
    isValue = !isValue && option && option->nonpositional() && option->get_items_expected_min() > 0;
  }
  std::ranges::reverse(arguments);
  return arguments;
}

int parseAndRun(int argc, char **argv) {
  CLI::App app("Compiles neural networks into GPU programs, and runs them.", "nnc");
  app.footer("Long options take one dash or two.");
  app.set_version_flag("--version", "nnc " NNC_VERSION, "Print the version");
  app.require_subcommand(0, 1);
  sort(registeredCommands(), [](auto &a, auto &b) { return StringRef(a.name) < b.name; });
  std::map<std::string, std::unique_ptr<Command>> commands;
  for (auto [name, summary, create] : registeredCommands()) {
    Command &command = *(commands[name] = create());
    Parser parser(*app.add_subcommand(name, summary), command);
    command.declare(parser);
  }

  try {
    app.parse(withTwoDashes(app, ArrayRef(argv + 1, argv + argc)));
  } catch (const CLI::Success &request) {
    return app.exit(request);
  } catch (const CLI::ParseError &error) {
    std::string name = app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name();
    std::string cause = error.what();
    if (name.empty() && isAlpha(argv[1][0]))
      cause = std::string("there is no command '") + argv[1] + "'\n  note: the commands are " +
              join(make_first_range(commands), ", ");
    return report(
        usageError(cause + "\n  note: see `nnc " + name + (name.empty() ? "" : " ") + "-help`"));
  }
  if (app.get_subcommands().empty()) {
    errs() << app.help();
    return WrongCall;
  }
  return report(execute(*commands.at(app.get_subcommands()[0]->get_name())));
}

} // namespace

Error usageError(const Twine &message) {
  return make_error<UsageError>("nnc: error: " + message, inconvertibleErrorCode());
}

Error Command::checkOutput(StringRef path) const {
  if (sys::fs::equivalent(path, model))
    return usageError("writing '" + path + "' would replace the model; name another file");
  return Error::success();
}

std::vector<CommandInfo> &registeredCommands() {
  static std::vector<CommandInfo> commands;
  return commands;
}

} // namespace nnc::cli

int main(int argc, char **argv) {
  // Among other things, this makes the arguments UTF-8 on Windows.
  InitLLVM llvm(argc, argv);
  setBugReportMsg("nnc crashed. Please report it, with the model and the command.\n");
  return nnc::cli::parseAndRun(argc, argv);
}
