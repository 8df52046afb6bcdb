// The graph dialect. Graph.td describes its ops.
#pragma once

#include "dialects/graph/HostTensor.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace nnc::graph {

/// The attribute that holds the model's name for an argument or a result of the main function.
inline constexpr llvm::StringLiteral kNameAttribute = "graph.name";

/// The unit attribute that lets a `conv` or `matmul` multiply in fp16.
inline constexpr llvm::StringLiteral kHalfAttribute = "graph.half";

/// Kernels index with i32, which bounds every tensor.
inline constexpr int64_t kMaxElements = INT32_MAX;
inline constexpr size_t kMaxRank = 16;

/// A shape or another list for a message, as in "[1, 3]".
std::string describe(llvm::ArrayRef<int64_t> values);

/// Checks that a tensor of this shape may exist, and says at `location` why not.
mlir::LogicalResult checkShapeLimits(mlir::Location location, llvm::ArrayRef<int64_t> shape);

/// Checks that a static result has the shape that the op's shape routine gives.
mlir::LogicalResult verifyInferredShape(mlir::Operation *op);

} // namespace nnc::graph

#include "dialects/graph/GraphDialect.h.inc"
#include "dialects/graph/GraphEnums.h.inc"
#include "dialects/graph/GraphInterfaces.h.inc"
#define GET_OP_CLASSES
#include "dialects/graph/GraphOps.h.inc"

namespace nnc::graph {

inline bool isSoftmax(Normalization kind) {
  return kind == Normalization::Softmax || kind == Normalization::LogSoftmax;
}

} // namespace nnc::graph
