// Pieces that the lowerings of several topics use.
#pragma once

#include "compiler/onnx/Operators.h"

namespace nnc::importer {

// In Elementwise.cpp.

/// `x` limited to the finite range of `type`.
Scalar saturate(Scalar x, Type type);
/// `x` rounded to a float type, as Cast and QuantizeLinear round it under `saturate`.
Scalar castToFloat(Node &node, Scalar x, Type type);
/// `whenTrue` where `condition` holds, else `whenFalse`.
Value where(Node &node, Value condition, Value whenTrue, Value whenFalse);

// In Matrix.cpp.

/// NumPy's product: an operand of rank 1 is a vector.
Value matrixProduct(Node &node, Value lhs, Value rhs);

// In Shapes.cpp.

Value reverse(Node &node, Value input, int64_t axis);
Values split(Node &node, Value input, int64_t axis, Ints sizes);
/// Swaps two axes.
Value swapAxes(Node &node, Value input, int64_t first, int64_t second);

// In Reduction.cpp.

/// The i32 position of the least or greatest element along `axis`, which stays with size 1.
Value positionOfExtreme(Node &node, Value input, Combiner kind, int64_t axis, bool last = false);
/// Computes `along(axis)` for an axis that may only be known at run time. Every axis below
/// `candidates` must then give the same shape.
Value forAxisInput(Node &node, int64_t index, int64_t rank, int64_t candidates,
                   llvm::function_ref<Value(int64_t)> along);

// In Convolution.cpp.

/// The convolution that the node's attributes describe. That of integers is exact, and gives i32.
Value convolve(Node &node, Value input, Value weights);
/// The average pool that the node's attributes describe.
Value averagePool(Node &node, Value input);
/// Combines the whole of each channel.
Value reduceSpatial(Node &node, Value x, Combiner kind);

// In Resize.cpp and Resampling.cpp.

Items resize(Node &node);
/// The weight of a sample at `distance` in Keys's cubic filter with the parameter `a`.
Scalar cubicWeight(Scalar distance, double a);
/// Mixes the four elements around (y, x), each `pixel(row, column)` times its weight.
Scalar bilinear(Scalar y, Scalar x, llvm::function_ref<Scalar(Scalar, Scalar)> pixel,
                llvm::function_ref<Scalar(Scalar, Scalar)> combine);
/// An element of `tensor`, or zero if an index from `firstChecked` on is out of range.
Scalar readOrZero(Value tensor, Indices indices, int64_t firstChecked);

} // namespace nnc::importer
