// How indices pass through the graph ops that only move elements.
#pragma once

#include "dialects/kernel/Index.h"
#include "mlir/IR/Operation.h"

namespace nnc::kernel {

/// The indices into a tensor of `shape` that broadcasts to a result indexed by `indices`.
Indices broadcastIndices(llvm::ArrayRef<Index> indices, llvm::ArrayRef<int64_t> shape);

/// The operand that has the most elements, and so the one whose order in memory matters.
mlir::Value largestOperand(mlir::Operation *op);

/// Whether each element of `op`'s result is one fixed element of its only input.
bool isView(mlir::Operation *op);

/// For a view, where the result's element at `indices` comes from.
Indices sourceIndices(mlir::Operation *view, llvm::ArrayRef<Index> indices);

/// Whether `op` is a view that puts each input element in at most one place, so that a kernel can
/// store through it.
bool isInvertibleView(mlir::Operation *op);

/// For an invertible view, where an element of the input goes.
Element destinationOf(mlir::Operation *view, Element element);

/// Whether `use` is by a `generate` of the same shape, each element of which reads only its own.
bool readsInPlace(mlir::OpOperand &use);

/// The ops that lead from `from` to `to` inside a kernel, in order.
llvm::SmallVector<mlir::Operation *> opsBetween(mlir::Value from, mlir::Value to);

/// Where an element of `from` ends up in `to`, through elementwise ops and invertible views.
Element destinationOf(mlir::Value from, mlir::Value to, Element element);

} // namespace nnc::kernel
