// The flags that give sample inputs, from which nnc finds the nodes that need fp32.
#pragma once

#include "compiler/Compile.h"
#include "compiler/cli/Command.h"
#include "compiler/data/Picture.h"

namespace nnc::cli {

class SampleFlags {
public:
  void declare(Flags &flags);
  bool operator==(const SampleFlags &) const = default;

  /// Runs the samples, fills in `options.keptBySamples`, and prints what it found.
  llvm::Error apply(CompileOptions &options, const PixelCoding &coding) const;
  std::vector<std::string> files() const;

private:
  std::vector<std::string> arguments, allowed;
};

} // namespace nnc::cli
