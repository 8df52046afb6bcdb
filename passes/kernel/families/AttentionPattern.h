// softmax(f(queries x keys)) x values, in which f is elementwise work such as a scale and a mask.
#pragma once

#include "dialects/graph/Graph.h"

namespace nnc::kernel {

struct Attention {
  graph::MatMulOp scores;
  graph::NormalizeOp softmax;
  graph::MatMulOp mix;
  /// Whether a row of weights that is NaN, as when all its keys are masked, counts as zeros.
  bool zeroesNan = false;
  /// The ops from `scores` up to `mix`, which alone needs their results.
  llvm::SmallVector<mlir::Operation *> ops = {};

  static std::optional<Attention> endingAt(mlir::Operation *op);
};

} // namespace nnc::kernel
