// A model loaded on a GPU with its inputs, for the commands that run one.
#pragma once

#include "compiler/cli/CompileFlags.h"
#include "compiler/cli/Enlarged.h"
#include "compiler/cli/Inputs.h"
#include "compiler/cli/Report.h"

#include "llvm/Support/MemoryBuffer.h"

#include <chrono>

namespace nnc::cli {

class Stopwatch {
public:
  double microseconds() const {
    return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
  }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
};

class Session {
public:
  /// What to do about an input that no file gives.
  enum class Missing : uint8_t { Refuse, Random };

  /// Declares the model, the compiler's flags, the inputs, the GPU and the seed.
  void declare(Flags &flags);
  /// Opens a .nnc file, or compiles an .onnx file for the GPU, and makes it ready to run.
  llvm::Error load(llvm::StringRef model, Missing missing);

  /// Runs once, from `inputs` to `outputs`.
  void run() {
    if (enlarged)
      context->runTiled(enlarged->size, inputViews, outputViews);
    else
      context->run(inputViews, outputViews);
  }
  /// Those of the program, or their whole shapes if it runs in tiles.
  std::span<const nnc_tensor> outputTensors() const {
    return {variant().outputs, variant().output_count};
  }

  /// What the file says of the variant that is loaded.
  const runtime::Variant &description() const {
    return contentsOf(*file).variant(program->variant().index);
  }

  struct SavedOutput {
    std::string file, picture;
  };
  /// Writes each output as .npy, and if an input was a picture, those that look like one as PNG.
  llvm::Expected<std::vector<SavedOutput>> saveOutputs(llvm::StringRef folder) const;
  /// Writes the "outputs" field.
  void writeOutputs(llvm::json::OStream &json, llvm::ArrayRef<SavedOutput> saved) const;

private:
  /// A file that was compiled here. It outlives the objects below, which view it.
  std::unique_ptr<llvm::MemoryBuffer> compiled;

public:
  std::optional<Device> device;
  std::optional<File> file;
  std::optional<Program> program;
  std::optional<Context> context;
  std::vector<Array> inputs, outputs;
  uint64_t seed = 0;
  /// Whether `load` takes a picture that is larger than a tiled program's.
  bool allowTiles = false;
  bool poison = false;
  /// Whether the profile, unless the flags name one, is the GPU's own or that of `nnc compile`.
  bool compilesForThisGpu = true;
  /// What an .onnx file was compiled with.
  CompileOptions options;
  /// The time to make each of the runtime's objects, in milliseconds.
  std::vector<std::pair<llvm::StringRef, double>> loadTimes;

private:
  template <class T, class... Arguments>
  void make(llvm::StringRef name, std::optional<T> &object, Arguments &&...arguments);
  llvm::Error compileModel(llvm::StringRef model);
  llvm::Expected<Shapes> chooseShapes();
  llvm::Error prepareTensors();
  const nnc_variant &variant() const { return enlarged ? enlarged->whole : program->variant(); }

  CompileFlags compileFlags;
  Inputs files;
  std::optional<Enlarged> enlarged;
  PixelCoding outputCoding;
  uint64_t gpu = 0;
  std::string cache;
  std::vector<nnc_input> inputViews;
  std::vector<nnc_output> outputViews;
};

} // namespace nnc::cli
