#include "passes/kernel/families/AttentionPattern.h"

#include "dialects/kernel/Remap.h"
#include "passes/graph/Term.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

/// The ops that may lie between the scores and the softmax.
constexpr int kLongestChain = 10;

/// Whether `a` and `b` are the same rows, however their leading axes are divided.
bool haveSameRows(Value a, Value b) {
  return shapeOf(a).take_back(2) == shapeOf(b).take_back(2) && sizeOf(a) == sizeOf(b);
}

/// The product from which a plain chain of elementwise ops and reshapes leads to `value`.
graph::MatMulOp findScores(Value value, int length = 0) {
  Operation *op = value.getDefiningOp();
  if (!op || !llvm::all_equal(value.getUsers()) || length > kLongestChain)
    return nullptr;
  if (isa<graph::ElementwiseOp, graph::ReshapeOp>(op))
    for (Value operand : op->getOperands())
      if (haveSameRows(operand, value))
        if (graph::MatMulOp scores = findScores(operand, length + 1))
          return scores;
  return dyn_cast<graph::MatMulOp>(op);
}

} // namespace

std::optional<Attention> Attention::endingAt(Operation *op) {
  Attention attention;
  attention.mix = dyn_cast<graph::MatMulOp>(op);
  if (!attention.mix)
    return std::nullopt;
  Value lhs = attention.mix.getLhs();
  graph::Term weights(lhs);
  while (weights && !weights.as<graph::NormalizeOp>()) {
    if (auto reshape = weights.as<graph::ReshapeOp>();
        reshape && haveSameRows(reshape.getInput(), lhs)) {
      weights = graph::Term(reshape.getInput());
      continue;
    }
    graph::Term kept = weights.operand<arith::SelectOp>(2);
    if (weights.operand<arith::SelectOp>(0).operand<math::IsNaNOp>() != kept ||
        weights.operand<arith::SelectOp>(1).getNumber() != 0)
      return std::nullopt;
    attention.zeroesNan = true;
    weights = kept;
  }
  graph::NormalizeOp softmax = attention.softmax = weights.as<graph::NormalizeOp>();
  if (!softmax || softmax.getKind() != graph::Normalization::Softmax ||
      softmax.getAxes() != ArrayRef(rankOf(softmax) - 1) || !haveSameRows(softmax, lhs) ||
      ShapedType::getNumElements(shapeOf(lhs).drop_back()) !=
          ShapedType::getNumElements(shapeOf(attention.mix).drop_back()))
    return std::nullopt;
  attention.scores = findScores(softmax.getInput());
  if (!attention.scores || !isa<FloatType>(elementTypeOf(attention.scores)))
    return std::nullopt;

  attention.ops = opsBetween(attention.scores, lhs);
  attention.ops.push_back(attention.scores);
  for (Operation *inner : attention.ops)
    for (OpOperand &use : inner->getUses())
      if (&use != &attention.mix.getLhsMutable() &&
          !llvm::is_contained(attention.ops, use.getOwner()))
        return std::nullopt;
  return attention;
}

} // namespace nnc::kernel
