// The compiler as a library: from an ONNX file to a .nnc file.
#pragma once

#include "compiler/onnx/ImportOptions.h"
#include "compiler/pictures/PictureOptions.h"
#include "dialects/kernel/Profile.h"
#include "runtime/format/program_generated.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace nnc {

using format::Target;

struct CompileOptions {
  std::string modelPath;
  Target target = Target::Vulkan;
  /// One entry for each set of input shapes.
  std::vector<ImportOptions> imports = {{}};
  /// Inputs and outputs that the program takes and gives as pictures.
  std::vector<PictureOptions> pictures;
  /// Whether the shapes are those of one tile of a larger picture.
  bool tiled = false;
  /// Whether storage and multiplies may use fp16.
  bool fp16 = false;
  /// Names of nodes that stay fp32 all the same.
  std::vector<std::string> keepFp32;
  /// More of them, which a variant need not have.
  std::vector<format::KeptNodeT> keptBySamples;
  /// In order of preference. If empty, `portable`, behind `desktop` where that helps.
  std::vector<Profile> profiles;
  std::string tuningPath;
  /// Kernels to use wherever they are legal, such as "conv.precise" or "winograd.f43".
  std::vector<std::string> forcedKernels;
  /// If set, gets the paths of the model and of its external weights.
  std::vector<std::string> *modelFiles = nullptr;
};

/// Writes the program to `outputPath`, which stays untouched on failure. An error's text is ready
/// to print: "model.onnx: error: ...", with notes on further lines.
llvm::Error compile(const CompileOptions &options, llvm::StringRef outputPath);

/// The bytes that `compile` would write.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> compileToMemory(const CompileOptions &options);

/// Prints the IR of each variant as it is after `phase`.
llvm::Error emitPhase(const CompileOptions &options, llvm::StringRef phase, llvm::raw_ostream &out);

/// Prints a line of JSON for every way to run each kernel, with the terms of its estimated cost.
llvm::Error emitCandidates(const CompileOptions &options, llvm::raw_ostream &out);

/// The names that `emitPhase` takes, in the order that the phases run.
std::vector<std::string> phaseNames();

} // namespace nnc
