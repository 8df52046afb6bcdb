// Decides what `-precision fp16` rounds.
#pragma once

#include "dialects/graph/Graph.h"
#include "llvm/ADT/StringSet.h"

namespace nnc::graph {

struct HalfPlan {
  /// The ops that multiply in fp16, and those whose result is stored so.
  llvm::SmallVector<mlir::Operation *> products, tensors;
  /// Each tensor that is left in fp32 only for being too large, after an op that reads it.
  llvm::SmallVector<std::pair<mlir::Operation *, mlir::Value>> refusals;
};

/// The operands and results of the `kept` ops stay fp32, and so do the tensors in `tooLarge`.
HalfPlan planHalves(mlir::func::FuncOp function, const llvm::DenseSet<mlir::Operation *> &kept,
                    const llvm::DenseSet<mlir::Value> &tooLarge = {});

/// The names by which a user can choose the precision of the function's ops, and the ops for some.
llvm::StringSet<> nodeNamesIn(mlir::func::FuncOp function);
llvm::DenseSet<mlir::Operation *> opsOfNodes(mlir::func::FuncOp function,
                                             const llvm::StringSet<> &names);

inline constexpr llvm::StringLiteral kNoSuchNode =
    "no node has that name, or it was simplified away; '-emit simplify' shows the nodes that are "
    "left";

} // namespace nnc::graph
