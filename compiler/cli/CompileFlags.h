// The flags of every command that compiles.
#pragma once

#include "compiler/Compile.h"
#include "compiler/cli/Inputs.h"
#include "compiler/cli/SampleFlags.h"
#include "nnc/nnc.hpp"

namespace nnc::cli {

class CompileFlags {
public:
  void declare(Flags &flags);
  /// Whether any is given that only the compiler uses.
  bool anyGiven() const { return given != Given(); }
  /// Reads the profiles and constants that the flags name, and runs the samples. `usualShapes` are
  /// for inputs that no -shape names.
  llvm::Expected<CompileOptions> options(llvm::StringRef model,
                                         const Shapes &usualShapes = {}) const;
  /// The files that the flags name.
  std::vector<std::string> files() const;
  /// With no -target, makes it that of the device.
  void defaultTo(const Device &device, CompileOptions &options) const;

  /// Of the pictures among samples and inputs.
  PixelCoding coding;

private:
  struct Given {
    std::string target, precision, tuning;
    std::vector<std::string> shapes, constants, outputs, devices, forced, keptFp32, pictures;
    SampleFlags samples;
    bool tiled = false;

    bool operator==(const Given &) const = default;
  } given = {};
};

} // namespace nnc::cli
