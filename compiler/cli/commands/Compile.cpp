// nnc compile: an ONNX file to a .nnc file.
#include "compiler/cli/CompileFlags.h"
#include "compiler/embed/Depfile.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace nnc::cli {
namespace {

class Compile : public Command {
  void declare(Flags &flags) override {
    flags.addModel("An .onnx file");
    flags.add("o", "FILE", &output, "Where to write; by default the model's path, with .nnc");
    flags.addOutput("depfile", depfile, "Write a Make rule with every file that was read");
    compileFlags.declare(flags);
    std::vector<std::string> stops = phaseNames();
    stops.emplace_back("candidates");
    flags.addChoice("emit", stops, phase,
                    "Print the IR after this phase, or every candidate kernel, and stop");
  }

  Error run() override {
    Expected<CompileOptions> options = compileFlags.options(model);
    if (!options)
      return options.takeError();
    if (phase == "candidates")
      return emitCandidates(*options, outs());
    if (!phase.empty())
      return emitPhase(*options, phase, outs());

    SmallString<128> path(output.empty() ? model : output);
    if (output.empty())
      sys::path::replace_extension(path, "nnc");
    if (Error error = checkOutput(path))
      return error;
    std::vector<std::string> sources;
    options->modelFiles = &sources;
    if (Error error = compile(*options, path))
      return error;
    append_range(sources, compileFlags.files());
    return depfile.empty() ? Error::success() : writeDepfile(depfile, path, sources);
  }

  CompileFlags compileFlags;
  std::string output, depfile, phase;
};

const Registration<Compile> registration("compile", "Compile an ONNX model into a program");

} // namespace
} // namespace nnc::cli
