// Evaluation on the host, for constant folding and as the reference for GPU results.
#pragma once

#include "dialects/graph/DeadOps.h"

namespace nnc::graph {

/// The data of `value` if a `graph.constant` defines it.
std::optional<HostTensor> getConstant(mlir::Value value);

/// The data of `value` if it follows from constants alone, through however many ops.
std::optional<HostTensor> evaluateConstant(mlir::Value value);

/// Whether `op` should become a constant: its operands are, and no large data would grow.
bool shouldFold(TensorOp op);

/// Replaces `op`, whose operands are constants, by a constant, and erases what that leaves unused.
mlir::FailureOr<ConstantOp> fold(mlir::RewriterBase &rewriter, TensorOp op);

/// Runs a function of graph ops. `observe`, if given, sees each op's result.
mlir::FailureOr<std::vector<HostTensor>>
evaluate(mlir::func::FuncOp function, llvm::ArrayRef<HostTensor> inputs,
         llvm::function_ref<void(mlir::Operation *, const HostTensor &)> observe = {});

} // namespace nnc::graph
