// Each stage takes the elementwise ops and views after it, as far as they end in one value. Two
// such kernels, or the three of an attention, merge where one family runs them for less.
#pragma once

#include "passes/kernel/Selector.h"
#include "passes/kernel/fuse/Bindings.h"

namespace nnc::kernel {

struct StageKernels {
  /// Each op's place in the function.
  llvm::DenseMap<mlir::Operation *, size_t> places;
  /// The ops of each kernel, by the op whose result it stores; and the reverse.
  llvm::DenseMap<mlir::Operation *, OpSet> kernels;
  llvm::DenseMap<mlir::Operation *, mlir::Operation *> owners;
};

StageKernels groupStages(mlir::func::FuncOp function, Selector &selector);

} // namespace nnc::kernel
