// What the passes that restate graph ops share.
#pragma once

#include "dialects/graph/Builder.h"
#include "dialects/graph/Evaluate.h"

namespace nnc::kernel {

/// Gives the result of a stage that has just been built its storage type, which is free to choose.
inline mlir::Value storeAs(mlir::Value result, mlir::Type element) {
  result.setType(tensorType(result).clone(element));
  return result;
}

/// A product of other operands, which multiplies in the precision of `original`. Null on failure.
inline mlir::Value productLike(graph::Builder &builder, graph::MatMulOp original, mlir::Value lhs,
                               mlir::Value rhs, bool transposeRhs) {
  mlir::Value product = builder.matmul(lhs, rhs, transposeRhs);
  if (product)
    product.getDefiningOp()->setDiscardableAttrs(original->getDiscardableAttrDictionary());
  return product;
}

/// A constant for `value`, which is one or is an op on them. A builder folds only small ones.
inline mlir::FailureOr<graph::ConstantOp> foldWhole(mlir::RewriterBase &rewriter,
                                                    mlir::Value value) {
  if (auto constant = value.getDefiningOp<graph::ConstantOp>())
    return constant;
  mlir::OpBuilder::InsertionGuard guard(rewriter);
  return graph::fold(rewriter, value.getDefiningOp<graph::TensorOp>());
}

} // namespace nnc::kernel
