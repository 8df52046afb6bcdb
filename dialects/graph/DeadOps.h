// Erases unused ops, and frees the weights that they hold.
#pragma once

#include "dialects/graph/Graph.h"

namespace nnc::graph {

/// Erases an unused constant, and frees its blob. No two constants share a blob.
void eraseConstant(mlir::RewriterBase &rewriter, ConstantOp constant);

/// Erases those of `candidates` that are unused, and what only they used.
void eraseUnused(mlir::RewriterBase &rewriter, llvm::SetVector<mlir::Operation *> candidates);

void eraseDeadOps(mlir::func::FuncOp function);

} // namespace nnc::graph
