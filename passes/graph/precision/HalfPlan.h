// Decides what `-precision fp16` rounds.
#pragma once

#include "dialects/graph/Graph.h"

namespace nnc::graph {

struct HalfPlan {
  /// The ops that multiply in fp16, and those whose result may be stored so.
  llvm::SmallVector<mlir::Operation *> products, tensors;
  /// Each tensor that is left in fp32 only for being too large, after an op that reads it.
  llvm::SmallVector<std::pair<mlir::Operation *, mlir::Value>> refusals;
};

/// The operands and results of the `kept` ops stay fp32, and so do the tensors in `tooLarge`.
HalfPlan planHalves(mlir::func::FuncOp function, const llvm::DenseSet<mlir::Operation *> &kept,
                    const llvm::DenseSet<mlir::Value> &tooLarge = {});

} // namespace nnc::graph
