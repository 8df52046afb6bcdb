// A subcommand of nnc. Each is one file in commands/, which registers itself.
#pragma once

#include "llvm/Support/Error.h"

#include <variant>
#include <vector>

namespace nnc::cli {

/// Declares a command's arguments. It keeps CLI11, which is slow to compile, to one file.
class Flags {
public:
  /// A bool is a switch, a list of strings is repeatable, and a list of numbers has commas.
  using Variable = std::variant<bool *, std::string *, uint64_t *, double *,
                                std::vector<std::string> *, std::vector<double> *>;

  virtual ~Flags() = default;
  /// The name has no dash. `value` is what the help calls the value.
  virtual void add(const std::string &name, const std::string &value, Variable variable,
                   const std::string &help) = 0;
  virtual void addChoice(const std::string &name, std::vector<std::string> choices,
                         std::string &variable, const std::string &help) = 0;
  /// A file that the command writes, and so may not be the model.
  virtual void addOutput(const std::string &name, std::string &path, const std::string &help) = 0;
  /// Makes the command take the path of a model.
  virtual void addModel(const std::string &help) = 0;

  void addGpu(uint64_t &number) {
    add("gpu", "N", &number, "A GPU's number in `nnc devices`; the best by default");
  }
};

class Command {
public:
  virtual ~Command() = default;
  virtual void declare(Flags &flags) = 0;
  /// An error's text is printed as it is. An nnc::Exception is reported against the model.
  virtual llvm::Error run() = 0;

  /// Fails if writing to `path` would destroy the model.
  llvm::Error checkOutput(llvm::StringRef path) const;

  std::string model;
  /// The variables of `Flags::addOutput`, which are checked before `run`.
  std::vector<const std::string *> outputPaths;
};

/// An error in the call itself, which exits with status 2.
llvm::Error usageError(const llvm::Twine &message);

struct CommandInfo {
  const char *name, *summary;
  std::unique_ptr<Command> (*create)();
};

std::vector<CommandInfo> &registeredCommands();

/// A static variable of this type adds a command to nnc.
template <class T>
struct Registration {
  Registration(const char *name, const char *summary) noexcept {
    registeredCommands().push_back(
        {name, summary, []() -> std::unique_ptr<Command> { return std::make_unique<T>(); }});
  }
};

} // namespace nnc::cli
