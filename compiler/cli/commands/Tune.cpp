// nnc tune: times candidate kernels on this GPU, and records the fastest.
#include "compiler/tune/Tune.h"
#include "compiler/cli/CompileFlags.h"

using namespace llvm;

namespace nnc::cli {
namespace {

class Tune : public Command {
  void declare(Flags &flags) override {
    flags.addModel("An .onnx file");
    flags.addOutput("o", settings.outputPath, "The tuning file to write, or to add to");
    flags.add("trials", "COUNT", &settings.trials,
              "Candidates to time for each layer; 48 by default");
    flags.addOutput("log", settings.logPath, "Add every timing to this file, as lines of JSON");
    flags.addGpu(gpu);
    compileFlags.declare(flags);
  }

  Error run() override {
    if (settings.outputPath.empty())
      return usageError("name the tuning file with -o");
    Expected<CompileOptions> options = compileFlags.options(model);
    if (!options)
      return options.takeError();
    if (options->profiles.size() > 1 || !options->forcedKernels.empty() ||
        !options->tuningPath.empty())
      return usageError("tune works on one -device, and takes neither -force nor -tuning");
    Device device(nnc_device_options{gpu});
    compileFlags.defaultTo(device, *options);
    return tune(*options, settings, device, errs());
  }

  CompileFlags compileFlags;
  TuneOptions settings;
  uint64_t gpu = 0;
};

const Registration<Tune> registration("tune", "Find the fastest kernels for a model on this GPU");

} // namespace
} // namespace nnc::cli
