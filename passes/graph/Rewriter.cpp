#include "passes/graph/Rewriter.h"

using namespace mlir;

namespace nnc::graph {

Rewriter::Rewriter(RewriterBase &rewriter, Operation *op)
    : Builder(rewriter, op->getLoc()), target(op), previous(op->getPrevNode()) {
  rewriter.setInsertionPoint(op);
}

Value Rewriter::inferType(Operation *copy) {
  FailureOr<Shape> shape = cast<TensorOp>(copy).inferShape();
  if (failed(shape)) {
    rewriter.eraseOp(copy);
    return nullptr;
  }
  Value result = copy->getResult(0);
  result.setType(RankedTensorType::get(*shape, elementTypeOf(result)));
  return result;
}

void Rewriter::absorb(Operation *op) { location = rewriter.getFusedLoc({op->getLoc(), location}); }

LogicalResult Rewriter::replace(Value value) {
  Value result = target->getResult(0);
  value = convert(value, elementTypeOf(result));
  if (value && value != result)
    rewriter.replaceAllUsesWith(result, value);
  SetVector<Operation *> candidates;
  for (Operation *op = target; op != previous; op = op->getPrevNode())
    candidates.insert(op);
  eraseUnused(rewriter, std::move(candidates));
  return success(value != nullptr);
}

bool isRewritableConstant(Value value) {
  constexpr int64_t kSmallElements = 16384;
  return value.getDefiningOp<ConstantOp>() &&
         (value.hasOneUse() || sizeOf(value) <= kSmallElements);
}

} // namespace nnc::graph
