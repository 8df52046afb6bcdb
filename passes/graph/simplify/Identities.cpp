#include "passes/graph/Term.h"
#include "passes/graph/simplify/Rewrites.h"

using namespace mlir;

namespace nnc::graph {
namespace {

bool allEqual(ArrayRef<int64_t> values, int64_t expected) {
  return llvm::all_of(values, [&](int64_t value) { return value == expected; });
}

/// For ops that change nothing unless they change the shape.
template <typename Op>
LogicalResult dropIfSameType(Op op, Rewriter &rewriter) {
  if (op->getOperand(0).getType() != op.getType())
    return failure();
  return rewriter.replace(op->getOperand(0));
}

LogicalResult dropWholeSlice(SliceOp op, Rewriter &rewriter) {
  for (auto [step, size] : llvm::zip(op.getSteps(), op.getSizes()))
    if (step != 1 && size != 1)
      return failure();
  return dropIfSameType(op, rewriter);
}

LogicalResult dropUnitPool(PoolOp op, Rewriter &rewriter) {
  if (!allEqual(op.getWindow(), 1) || !allEqual(op.getStrides(), 1))
    return failure();
  return dropIfSameType(op, rewriter);
}

/// The operand that float arithmetic leaves as it is, or else `term` itself.
Term skipNeutralOperand(Term term) {
  for (auto [x, other] : term.operandOrders<arith::MulFOp>())
    if (other.getNumber() == 1)
      return x;
  for (auto [x, other] : term.operandOrders<arith::AddFOp>())
    if (other.getNumber() == 0)
      return x;
  if (term.operand<arith::DivFOp>(1).getNumber() == 1)
    return term.operand<arith::DivFOp>();
  if (term.operand<arith::SubFOp>(1).getNumber() == 0)
    return term.operand<arith::SubFOp>();
  return term;
}

LogicalResult dropNeutralArithmetic(ElementwiseOp op, Rewriter &rewriter) {
  Term kept = skipNeutralOperand(Term(op));
  for (Value input : op.getInputs())
    if (input.getType() == op.getType() && Term(input) == kept)
      return rewriter.replace(input);
  return failure();
}

LogicalResult mergeSlices(SliceOp op, Rewriter &rewriter) {
  auto first = op.getInput().getDefiningOp<SliceOp>();
  if (!first)
    return failure();
  Shape starts, steps;
  for (auto [axis, size] : llvm::enumerate(op.getSizes())) {
    starts.push_back(first.getStarts()[axis] + op.getStarts()[axis] * first.getSteps()[axis]);
    steps.push_back(size > 1 ? first.getSteps()[axis] * op.getSteps()[axis] : 1);
  }
  return rewriter.replace(rewriter.slice(first.getInput(), starts, steps, op.getSizes()));
}

/// Whether `next` takes up where `first` ends on `axis`, and is the same on the other axes.
bool continues(SliceOp first, SliceOp next, uint64_t axis) {
  if (!first || !next || first.getInput() != next.getInput() || first.getSteps() != next.getSteps())
    return false;
  Shape end(first.getStarts());
  end[axis] += first.getSizes()[axis] * first.getSteps()[axis];
  return ArrayRef(end) == next.getStarts();
}

/// Many detectors split a map, and then concatenate both halves with what they make of one.
LogicalResult rejoinSlices(ConcatOp op, Rewriter &rewriter) {
  uint64_t axis = op.getAxis();
  SmallVector<SmallVector<Value, 2>> runs;
  for (Value input : op.getInputs()) {
    if (runs.empty() || !continues(runs.back().back().getDefiningOp<SliceOp>(),
                                   input.getDefiningOp<SliceOp>(), axis))
      runs.emplace_back();
    runs.back().push_back(input);
  }
  if (runs.size() == op.getNumOperands())
    return failure();
  auto inputs = llvm::map_to_vector(runs, [&](ArrayRef<Value> run) {
    if (run.size() == 1)
      return run.front();
    auto first = run.front().getDefiningOp<SliceOp>();
    Shape sizes(first.getSizes());
    for (Value part : run.drop_front())
      sizes[axis] += shapeOf(part)[axis];
    return rewriter.slice(first.getInput(), first.getStarts(), first.getSteps(), sizes);
  });
  return rewriter.replace(rewriter.cloneWith(op, inputs));
}

} // namespace

void addIdentityRules(RewritePatternSet &patterns) {
  addRules(patterns, dropIfSameType<ReshapeOp>, dropIfSameType<BroadcastOp>, dropIfSameType<PadOp>,
           dropIfSameType<ConcatOp>, dropIfSameType<ReduceOp>, dropWholeSlice, dropUnitPool,
           dropNeutralArithmetic, mergeSlices, rejoinSlices);
}

} // namespace nnc::graph
