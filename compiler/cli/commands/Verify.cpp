// nnc verify: the GPU against the host evaluator, and against outputs that the user expects.
#include "compiler/verify/Verify.h"
#include "compiler/cli/Description.h"
#include "compiler/cli/Session.h"
#include "compiler/data/Npy.h"
#include "compiler/file/Files.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace nnc::cli {
namespace {

std::string describe(const Difference &difference) {
  if (difference.wrongElements > 0)
    return formatv("{0} of its elements {1}", difference.wrongElements,
                   difference.isFloat ? "differ where one side is NaN or infinite" : "differ");
  if (!difference.isFloat)
    return "equal";
  return formatv("error {0:e1}, {1} the limit of {2:e1}", difference.error,
                 difference.matches() ? "within" : "above", difference.limit);
}

void write(json::OStream &json, const Difference &difference) {
  json.attribute("matches", difference.matches());
  json.attribute("error",
                 std::isfinite(difference.error) ? json::Value(difference.error) : nullptr);
  json.attribute("limit", difference.limit);
  json.attribute("wrong_elements", difference.wrongElements);
}

class Verify : public Command {
  struct Output {
    nnc_tensor tensor;
    /// The file that -expect gave for it, if any.
    std::string path = {};
    Array expected = {};
    Difference fromHost = {}, fromFile = {};
  };

  void declare(Flags &flags) override {
    flags.add("expect", "NAME=FILE.npy", &expectations, "An output's expected value; repeatable");
    flags.add("output-dir", "DIR", &folder, "Write the GPU's outputs here");
    flags.add("json", "", &asJson, "Print one JSON object");
    session.declare(flags);
  }

  Error run() override {
    if (!StringRef(model).ends_with_insensitive(".onnx"))
      return usageError("verify needs the .onnx file, and the flags that it is compiled with");
    session.poison = true;
    session.compilesForThisGpu = false;
    if (Error error = session.load(model, Session::Missing::Random))
      return error;
    if (Error error = readExpectations())
      return error;
    if (Error error = compare())
      return error;
    if (!folder.empty())
      if (Error error = session.saveOutputs(folder).moveInto(saved))
        return error;
    asJson ? printJson([&](json::OStream &json) { writeFields(json); }) : printText();
    return verdict();
  }

  Error readExpectations() {
    std::vector tensors(session.program->outputs().begin(), session.program->outputs().end());
    for (const nnc_tensor &tensor : tensors)
      outputs.push_back({tensor});
    for (StringRef argument : expectations) {
      auto [name, path] = splitArgument(argument, &tensors);
      auto output = find_if(outputs, [&](const Output &each) {
        return name == each.tensor.name || (name.empty() && outputs.size() == 1);
      });
      if (output == outputs.end() || path.empty())
        return usageError("-expect takes an output's NAME=FILE.npy, not '" + argument +
                          "'\n  note: -output NAME makes any tensor an output");
      if (!output->path.empty())
        return usageError(Twine("-expect gives '") + output->tensor.name + "' twice");
      output->path = path;
      Array &array = output->expected;
      if (Error error = readNpy(path).moveInto(array))
        return error;
      const nnc_tensor &tensor = output->tensor;
      adoptBitPatterns(array, tensor.type);
      if (array.type != tensor.type || !shapeOf(tensor).equals(array.shape))
        return fileError(path, "the file holds " + describeTensor(array.type, array.shape) +
                                   ", and output '" + tensor.name + "' is " +
                                   describeTensor(tensor.type, shapeOf(tensor)));
    }
    return Error::success();
  }

  Error compare() {
    Trial trial{.inputs = session.inputs, .seed = session.seed};
    if (Error error =
            optionsOfVariant(session.options, session.program->variant()).moveInto(trial.options))
      return error;
    // The host goes first, as it can name the node that a bad index reaches.
    Expected<std::unique_ptr<Reference>> reference = Reference::evaluate(trial);
    if (!reference)
      return reference.takeError();
    session.run();
    for (auto [number, output, actual] : enumerate(outputs, session.outputs)) {
      output.fromHost = (*reference)->compare(number, actual);
      if (!output.path.empty())
        output.fromFile = (*reference)->compare(number, actual, &output.expected);
    }
    const Output *first = firstToDepart(&Output::fromHost);
    return first ? findDeparture(trial, *session.device, first->tensor.name, first->fromHost)
                       .moveInto(departure)
                 : Error::success();
  }

  const Output *firstToDepart(Difference Output::*from) const {
    auto found = find_if(outputs, [&](const Output &each) { return !(each.*from).matches(); });
    return found == outputs.end() ? nullptr : &*found;
  }

  void printText() const {
    outs() << "ran on " << describeDevice(session.device->info()) << ", with the profile "
           << printable(session.program->variant().profile) << '\n';
    for (const Output &output : outputs) {
      outs() << printable(output.tensor.name) << ": " << describe(output.fromHost) << '\n';
      if (!output.path.empty())
        outs() << "  against " << printable(output.path) << ": " << describe(output.fromFile)
               << '\n';
    }
    outs().flush();
  }

  void writeFields(json::OStream &json) const {
    json.attribute("device", jsonText(session.device->info().name));
    json.attribute("profile", jsonText(session.program->variant().profile));
    json.attribute("matches",
                   !firstToDepart(&Output::fromHost) && !firstToDepart(&Output::fromFile));
    json.attributeArray("outputs", [&] {
      for (auto [number, output] : enumerate(outputs))
        json.object([&] {
          writeTensor(json, output.tensor);
          write(json, output.fromHost);
          if (!output.path.empty())
            json.attributeObject("expected", [&] { write(json, output.fromFile); });
          if (!saved.empty())
            json.attribute("file", jsonText(saved[number].file));
        });
    });
    if (departure)
      json.attributeObject("departure", [&] {
        json.attribute("node", jsonText(departure->node));
        json.attribute("operator", jsonText(departure->operatorName));
        json.attribute("tensor", jsonText(departure->tensor));
        write(json, departure->difference);
      });
    json.attributeArray("dispatches", [&] {
      for (const format::Dispatch *dispatch : session.description().dispatches)
        json.object([&] { writeDispatch(json, *dispatch, *session.description().stored); });
    });
  }

  Error verdict() const {
    if (departure) {
      std::string message =
          formatv("node '{0}' ({1}) is the first to depart from the reference, in '{2}': {3}",
                  departure->node, departure->operatorName, departure->tensor,
                  describe(departure->difference));
      for (const auto &[input, largest] : departure->largeInputs)
        message += formatv("\n  note: its input '{0}' reaches {1:e1}, which fp16 cannot hold",
                           input, largest);
      if (session.options.fp16 && !is_contained(session.options.keepFp32, departure->node))
        message += "\n  note: to keep it in fp32, add: -keep-fp32 " + departure->node +
                   "\n  note: or give typical inputs with -sample, and nnc finds all such nodes";
      return fileError(model, message);
    }
    if (const Output *output = firstToDepart(&Output::fromHost))
      return fileError(model, Twine("output '") + output->tensor.name +
                                  "' departs from the reference: " + describe(output->fromHost));
    if (const Output *output = firstToDepart(&Output::fromFile))
      return fileError(model, Twine("output '") + output->tensor.name + "' departs from " +
                                  output->path + ": " + describe(output->fromFile) +
                                  "\n  note: the GPU agrees with nnc's own reference, so check "
                                  "that the file comes from this model and these inputs");
    return Error::success();
  }

  Session session;
  std::vector<std::string> expectations;
  std::string folder;
  bool asJson = false;
  std::vector<Output> outputs;
  std::vector<Session::SavedOutput> saved;
  std::optional<Departure> departure;
};

const Registration<Verify> registration("verify",
                                        "Check a model on the GPU, and name the first wrong node");

} // namespace
} // namespace nnc::cli
