// The kernel dialect. Kernel.td describes its ops.
#pragma once

#include "dialects/graph/Graph.h"
#include "dialects/graph/Parts.h"

#include "dialects/kernel/KernelDialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/kernel/KernelAttributes.h.inc"
#define GET_OP_CLASSES
#include "dialects/kernel/KernelOps.h.inc"

namespace nnc::kernel {

/// Marks the 1x1 convolution between two Winograd transforms.
inline constexpr llvm::StringLiteral kWinogradAttribute = "kernel.winograd";

/// The axis along which a stage's input has neighbours in memory, where that is not the usual one.
inline constexpr llvm::StringLiteral kVectorAxisAttribute = "kernel.vector_axis";

/// Marks a convolution that reads one of the model's inputs, in the same order.
inline constexpr llvm::StringLiteral kRowMajorInputAttribute = "kernel.row_major_input";

/// The bits in an element of the model's output that a convolution's result becomes, in the same
/// order.
inline constexpr llvm::StringLiteral kRowMajorResultAttribute = "kernel.row_major_result";

using Stages = llvm::SmallVector<mlir::Operation *, 2>;

/// Whether `op` needs a shader of its own, as it cannot be computed one element at a time.
bool isStage(mlir::Operation *op);

/// The stages of a kernel's body, in order.
Stages stagesOf(mlir::Block &body);

using graph::yieldedBy;

/// Whether `op`, or an op inside it, can report a bad index, for which a kernel needs a binding.
bool canFault(mlir::Operation *op);

/// Checks that a kernel's body has the shapes of the tensors that it reads and writes.
mlir::LogicalResult verifyBody(mlir::Operation *op, mlir::TypeRange inputs, mlir::Type result);

/// Makes a group of the ops that compute `root`, as far back as `isInside` holds. `outerValue`, if
/// given, names the operand that stands for a value from beyond them.
GroupOp outline(mlir::OpBuilder &builder, mlir::Value root,
                llvm::function_ref<bool(mlir::Operation *)> isInside,
                llvm::function_ref<mlir::Value(mlir::Value)> outerValue = {});

/// Makes a group that only copies `value`.
GroupOp createCopy(mlir::OpBuilder &builder, mlir::Value value);

} // namespace nnc::kernel
