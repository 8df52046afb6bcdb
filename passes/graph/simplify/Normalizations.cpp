// Recognises normalizations that an exporter has spelled out in single ops.
#include "passes/graph/Term.h"
#include "passes/graph/simplify/Rewrites.h"

using namespace mlir;
using namespace mlir::arith;

namespace nnc::graph {
namespace {

/// The x of `x ^ exponent`, written as a power.
Term baseOf(Term term, double exponent) {
  return term.operand<math::PowFOp>(1).getNumber() == exponent ? term.operand<math::PowFOp>()
                                                               : Term();
}

/// The x of `x * x`.
Term squared(Term term) {
  return term.operand<MulFOp>(0) == term.operand<MulFOp>(1) ? term.operand<MulFOp>()
                                                            : baseOf(term, 2);
}

/// The x of `sqrt(x)`.
Term radicand(Term term) {
  return term.as<math::SqrtOp>() ? term.operand<math::SqrtOp>() : baseOf(term, 0.5);
}

/// The x of `1 / x`.
Term inverted(Term term) {
  return term.operand<DivFOp>(0).getNumber() == 1 ? term.operand<DivFOp>(1) : baseOf(term, -1);
}

/// The x of `1 / sqrt(x)`.
Term inverseRadicand(Term term) {
  if (term.as<math::RsqrtOp>())
    return term.operand<math::RsqrtOp>();
  Term base = baseOf(term, -0.5);
  return base ? base : radicand(inverted(term));
}

/// The a and b of `a / b`.
std::pair<Term, Term> quotient(Term term) {
  for (auto [a, factor] : term.operandOrders<MulFOp>())
    if (Term b = inverted(factor))
      return {a, b};
  return {term.operand<DivFOp>(0), term.operand<DivFOp>(1)};
}

ReduceOp reduction(Term term, Combiner kind) {
  auto op = term.as<ReduceOp>();
  return op && op.getKind() == kind ? op : nullptr;
}

/// The x of `x - reduce(x)`.
Term uncentred(Term term, Combiner kind, ArrayRef<int64_t> axes) {
  Term x = term.operand<SubFOp>(0);
  ReduceOp centre = reduction(term.operand<SubFOp>(1), kind);
  bool matches = centre && centre.getAxes() == axes && Term(centre.getInput()) == x &&
                 x.getTensor() && shapeOf(x.getTensor()) == shapeOf(centre.getInput());
  return matches ? x : Term();
}

/// A reduction of some function of `x`, with the epsilon that is added to it.
struct Statistic {
  Term x;
  ReduceOp reduce;
  double epsilon = 0;
};

/// Matches `mean(x * x) + epsilon`.
Statistic meanSquare(Term term) {
  double epsilon = 0;
  for (auto [mean, addend] : term.operandOrders<AddFOp>())
    if (std::optional<double> number = addend.getNumber())
      std::tie(term, epsilon) = std::pair(mean, *number);
  ReduceOp mean = reduction(term, Combiner::Mean);
  return {mean ? squared(Term(mean.getInput())) : Term(), mean, epsilon};
}

/// Matches `sum(exp(x))`.
Statistic sumOfExponentials(Term term) {
  ReduceOp sum = reduction(term, Combiner::Sum);
  return {sum ? Term(sum.getInput()).operand<math::ExpOp>() : Term(), sum};
}

/// Builds the normalization, or gives null if a broadcast is involved.
Value build(ElementwiseOp op, Normalization kind, Statistic statistic, Rewriter &rewriter) {
  Value x = statistic.x.getTensor();
  if (!x || shapeOf(x) != shapeOf(op) || shapeOf(statistic.reduce.getInput()) != shapeOf(op))
    return nullptr;
  rewriter.absorb(statistic.reduce);
  return rewriter.rewriter.create<NormalizeOp>(rewriter.location, op.getType(), x, kind,
                                               statistic.reduce.getAxes(),
                                               APFloat(float(statistic.epsilon)));
}

LogicalResult replaceIf(Term x, ElementwiseOp op, Normalization kind, const Statistic &statistic,
                        Rewriter &rewriter) {
  Value result = x == statistic.x ? build(op, kind, statistic, rewriter) : Value();
  return result ? rewriter.replace(result) : failure();
}

LogicalResult recogniseRms(ElementwiseOp op, Rewriter &rewriter) {
  for (auto [x, factor] : Term(op).operandOrders<MulFOp>())
    if (Term mean = inverseRadicand(factor))
      return replaceIf(x, op, Normalization::Rms, meanSquare(mean), rewriter);
  auto [x, divisor] = quotient(Term(op));
  return replaceIf(x, op, Normalization::Rms, meanSquare(radicand(divisor)), rewriter);
}

LogicalResult recogniseSoftmax(ElementwiseOp op, Rewriter &rewriter) {
  auto [power, sum] = quotient(Term(op));
  return replaceIf(power.operand<math::ExpOp>(), op, Normalization::Softmax, sumOfExponentials(sum),
                   rewriter);
}

LogicalResult recogniseLogSoftmax(ElementwiseOp op, Rewriter &rewriter) {
  Term term(op);
  return replaceIf(term.operand<SubFOp>(0), op, Normalization::LogSoftmax,
                   sumOfExponentials(term.operand<SubFOp>(1).operand<math::LogOp>()), rewriter);
}

/// The RMS of a centred tensor is its deviation, and a softmax subtracts the maximum itself.
LogicalResult absorbCentring(NormalizeOp op, Rewriter &rewriter) {
  Normalization kind = isSoftmax(op.getKind()) ? op.getKind() : Normalization::Standard;
  Term x = uncentred(Term(op.getInput()), isSoftmax(kind) ? Combiner::Max : Combiner::Mean,
                     op.getAxes());
  if (!x || shapeOf(x.getTensor()) != shapeOf(op))
    return failure();
  return rewriter.replace(
      rewriter.cloneWith(op, x.getTensor(), [&](NormalizeOp copy) { copy.setKind(kind); }));
}

/// The other factor of a product that has `factor` as one.
Term cofactor(Term product, Term factor) {
  for (auto [a, b] : product.operandOrders<MulFOp>())
    if (a == factor)
      return b;
  return {};
}

/// TensorFlow writes `x * k + (beta - mean * k)`, where `k = gamma / sqrt(variance + epsilon)`.
LogicalResult recogniseDistributedNorm(ElementwiseOp op, Rewriter &rewriter) {
  Term product = Term(op).operand<AddFOp>(0), offset = Term(op).operand<AddFOp>(1);
  Value beta = offset.operand<SubFOp>(0).getTensor();
  for (auto [mean, k] : offset.operand<SubFOp>(1).operandOrders<MulFOp>())
    for (auto [inverse, gamma] : k.operandOrders<MulFOp>()) {
      Statistic variance = meanSquare(inverseRadicand(inverse));
      if (!beta || !gamma.getTensor() || !variance.x || variance.x.operand<SubFOp>(1) != mean)
        continue;
      variance.x = uncentred(variance.x, Combiner::Mean, variance.reduce.getAxes());
      if (variance.x != cofactor(product, k))
        continue;
      if (Value unit = build(op, Normalization::Standard, variance, rewriter))
        return rewriter.replace(rewriter.add(rewriter.multiply(unit, gamma.getTensor()), beta));
    }
  return failure();
}

} // namespace

void addNormalizationRules(RewritePatternSet &patterns) {
  addRules(patterns, recogniseRms, recogniseSoftmax, recogniseLogSoftmax, absorbCentring,
           recogniseDistributedNorm);
}

} // namespace nnc::graph
