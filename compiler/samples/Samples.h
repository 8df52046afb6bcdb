// Finds, from sample inputs and without a GPU, the nodes that need fp32 under `-precision fp16`.
#pragma once

#include "compiler/Compile.h"

namespace nnc {

/// One of the sets of shapes in a compilation's options, ready to try samples on.
class SampleRunner {
public:
  /// `allowed` names nodes that must not be kept, whatever that costs.
  static llvm::Expected<std::unique_ptr<SampleRunner>> create(const CompileOptions &options,
                                                              const ImportOptions &shapes,
                                                              llvm::ArrayRef<std::string> allowed);
  virtual ~SampleRunner() = default;

  /// The names, types, shapes and pixel formats of the program's inputs.
  virtual const std::vector<std::unique_ptr<format::TensorT>> &inputs() const = 0;

  /// Adds to `kept` until nothing comes near fp16's largest value, and the outputs' errors are well
  /// within the limit of `nnc verify`. It evaluates the model a bounded number of times.
  virtual llvm::Error run(llvm::ArrayRef<Array> sample, std::vector<format::KeptNodeT> &kept) = 0;
};

} // namespace nnc
