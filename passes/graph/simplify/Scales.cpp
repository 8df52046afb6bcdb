// BatchNorm and other constant arithmetic after a convolution or a matmul.
#include "dialects/graph/Parts.h"
#include "passes/graph/Magnitudes.h"
#include "passes/graph/Term.h"
#include "passes/graph/simplify/Channels.h"
#include "passes/graph/simplify/Rewrites.h"

using namespace mlir;

namespace nnc::graph {
namespace {

/// An op that scales or shifts `input` by constants.
struct Affine {
  Value input;
  bool isScale;
  Shape shape;
  std::vector<double> values;

  double at(int64_t channel) const { return values[values.size() == 1 ? 0 : channel]; }
};

bool isContraction(Operation *op) { return isa_and_present<ConvOp, ConvTransposeOp, MatMulOp>(op); }

Type atLeastF32(Type element) { return element.isF64() ? element : computeType(element); }

size_t channelAxis(Operation *contraction) {
  return isa<MatMulOp>(contraction) ? shapeOf(contraction->getResult(0)).size() - 1 : 1;
}

/// Matches an op whose input is used by nothing else, and whose constant varies along one axis.
std::optional<Affine> matchAffine(ElementwiseOp op) {
  if (!op)
    return std::nullopt;
  Operation *step = yieldedBy(op).getDefiningOp();
  if (!isa_and_present<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp>(step))
    return std::nullopt;
  unsigned side = isa<arith::AddFOp, arith::MulFOp>(step) && Term(step->getOperand(0)).getData();
  auto argument = dyn_cast<BlockArgument>(step->getOperand(side));
  std::optional<HostTensor> data = Term(step->getOperand(1 - side)).getData();
  if (!argument || !data || llvm::count(data->getShape(), 1) + 1 < data->getType().getRank())
    return std::nullopt;
  Value input = op.getInputs()[argument.getArgNumber()];
  if (!input.hasOneUse() || input.getType() != op.getType())
    return std::nullopt;

  Affine affine{input, isa<arith::MulFOp, arith::DivFOp>(step), Shape(data->getShape()),
                data->toFloats()};
  for (double &value : affine.values) {
    value = isa<arith::DivFOp>(step) ? 1 / value : isa<arith::SubFOp>(step) ? -value : value;
    if (!std::isfinite(value))
      return std::nullopt;
  }
  return affine;
}

/// The weights of `contraction`, with each output channel's multiplied by its scale.
Value scaleWeights(Operation *contraction, const Affine &scale, Rewriter &rewriter) {
  Value weights = contraction->getOperand(1);
  ArrayRef<int64_t> shape = shapeOf(weights);
  Shape view(shape), factors(shape.size(), 1);
  if (auto transposed = dyn_cast<ConvTransposeOp>(contraction)) {
    int64_t groups = transposed.getGroups();
    view = {groups, shape[0] / groups, shape[1], ShapedType::getNumElements(shape.drop_front(2))};
    factors = {groups, 1, shape[1], 1};
  } else {
    auto matmul = dyn_cast<MatMulOp>(contraction);
    size_t axis = matmul ? shape.size() - 1 - matmul.getTransposeRhs() : 0;
    factors[axis] = shape[axis];
  }
  Type wide = atLeastF32(elementTypeOf(weights));
  Value factor = rewriter.floats(scale.values, scale.values.size() == 1 ? Shape() : factors, wide);
  return rewriter.reshape(rewriter.multiply(rewriter.reshape(weights, view), factor), shape);
}

/// Whether the type of `weights` is sure to hold them after scaling.
bool canScale(Value weights, const Affine &scale) {
  if (!isRewritableConstant(weights) || storageBits(elementTypeOf(weights)) < 16)
    return false;
  if (!elementTypeOf(weights).isF16())
    return true;
  Magnitudes scaled(*getConstant(weights));
  double factor = 0;
  for (double value : scale.values)
    factor = std::max(factor, std::fabs(value));
  scaled.largest *= factor;
  scaled.rms *= factor;
  return scaled.fitHalf();
}

/// Folds a scale into the weights and the bias before it, or a shift into that bias.
LogicalResult foldAffine(ElementwiseOp op, Rewriter &rewriter) {
  std::optional<Affine> last = matchAffine(op);
  if (!last)
    return failure();
  std::optional<Affine> bias = matchAffine(last->input.getDefiningOp<ElementwiseOp>());
  Operation *contraction = (bias ? bias : last)->input.getDefiningOp();
  if (!isContraction(contraction) || (bias ? bias->isScale : !last->isScale))
    return failure();
  size_t rank = shapeOf(op).size(), axis = channelAxis(contraction);
  if (!variesOnlyAlong(last->shape, rank, axis) ||
      (bias && !variesOnlyAlong(bias->shape, rank, axis)) ||
      (last->isScale && !canScale(contraction->getOperand(1), *last)))
    return failure();

  Value result = contraction->getResult(0);
  rewriter.absorb(last->input.getDefiningOp());
  if (last->isScale) {
    rewriter.absorb(contraction);
    Value weights = scaleWeights(contraction, *last, rewriter);
    result = rewriter.cloneWith(cast<TensorOp>(contraction), {contraction->getOperand(0), weights});
    result.getDefiningOp()->setLoc(rewriter.location);
  }
  if (!bias)
    return rewriter.replace(result);

  std::vector<double> sums(shapeOf(op)[axis]);
  for (auto [i, sum] : llvm::enumerate(sums))
    sum = last->isScale ? bias->at(i) * last->at(i) : bias->at(i) + last->at(i);
  Shape shape(rank - axis, 1);
  shape[0] = std::ssize(sums);
  return rewriter.replace(
      rewriter.add(result, rewriter.floats(sums, shape, atLeastF32(elementTypeOf(op)))));
}

} // namespace

void addScaleRules(RewritePatternSet &patterns) { addRules(patterns, foldAffine); }

} // namespace nnc::graph
