// Each rule turns op(transpose(x)) into transpose(op(x)), with the op's axes renamed to suit.
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "passes/graph/simplify/Rewrites.h"
#include "passes/graph/simplify/Shuffle.h"

using namespace mlir;

namespace nnc::graph {
namespace {

using Permutation = ArrayRef<int64_t>;

/// A list with an entry for each axis after the transpose, in the order of the axes before it.
Shape before(ArrayRef<int64_t> perAxis, Permutation permutation) {
  return applyPermutation(perAxis, invertPermutationVector(permutation));
}

Shape withRank(ArrayRef<int64_t> shape, size_t rank) {
  Shape result(rank - shape.size(), 1);
  llvm::append_range(result, shape);
  return result;
}

/// What `permutation` was applied to in order to give `value`, or null.
Value transposedFrom(Value value, Permutation permutation) {
  auto transpose = value.getDefiningOp<TransposeOp>();
  return transpose && transpose.getPermutation() == permutation ? transpose.getInput() : Value();
}

bool isReshapeOfSource(Value value, Permutation permutation) {
  return movesOnlyUnitAxes(withRank(shapeOf(value), permutation.size()),
                           invertPermutationVector(permutation));
}

/// Whether `value` can be had in the order before `permutation` without moving data at run time.
bool canUndo(Value value, Permutation permutation) {
  return transposedFrom(value, permutation) || isReshapeOfSource(value, permutation) ||
         isRewritableConstant(value);
}

Value undo(Value value, Permutation permutation, Rewriter &rewriter) {
  if (Value source = transposedFrom(value, permutation))
    return source;
  Shape shape = withRank(shapeOf(value), permutation.size());
  if (isReshapeOfSource(value, permutation))
    return rewriter.reshape(value, before(shape, permutation));
  return rewriter.transpose(rewriter.reshape(value, shape), invertPermutationVector(permutation));
}

template <typename Op, typename Edit>
LogicalResult sinkFromAll(Op op, TransposeOp transpose, Rewriter &rewriter, Edit edit) {
  Permutation permutation = transpose.getPermutation();
  if (!llvm::all_of(op.getInputs(), [&](Value input) { return canUndo(input, permutation); }))
    return failure();
  auto inputs = llvm::map_to_vector(
      op.getInputs(), [&](Value input) { return undo(input, permutation, rewriter); });
  return rewriter.replace(rewriter.transpose(rewriter.cloneWith(op, inputs, edit), permutation));
}

LogicalResult sinkThroughElementwise(ElementwiseOp op, Rewriter &rewriter) {
  // Past a broadcast, the transpose would have more to move.
  for (Value input : op.getInputs())
    if (auto transpose = input.getDefiningOp<TransposeOp>())
      if (shapeOf(input) == shapeOf(op) &&
          succeeded(sinkFromAll(op, transpose, rewriter, std::identity())))
        return success();
  return failure();
}

LogicalResult sinkThroughConcat(ConcatOp op, Rewriter &rewriter) {
  for (Value input : op.getInputs())
    if (auto transpose = input.getDefiningOp<TransposeOp>())
      return sinkFromAll(op, transpose, rewriter, [&](ConcatOp copy) {
        copy.setAxis(transpose.getPermutation()[op.getAxis()]);
      });
  return failure();
}

void renameAxes(SliceOp op, Permutation permutation) {
  op.setStarts(before(op.getStarts(), permutation));
  op.setSteps(before(op.getSteps(), permutation));
  op.setSizes(before(op.getSizes(), permutation));
}

void renameAxes(PadOp op, Permutation permutation) {
  op.setLow(before(op.getLow(), permutation));
  op.setHigh(before(op.getHigh(), permutation));
}

template <typename Op>
void renameAxes(Op op, Permutation permutation) {
  Shape axes = llvm::map_to_vector(op.getAxes(), [&](int64_t axis) { return permutation[axis]; });
  llvm::sort(axes);
  op.setAxes(axes);
}

template <typename Op>
LogicalResult sinkThrough(Op op, Rewriter &rewriter) {
  auto transpose = op.getInput().template getDefiningOp<TransposeOp>();
  if (!transpose)
    return failure();
  SmallVector<Value> operands(op->getOperands());
  operands[0] = transpose.getInput();
  Permutation permutation = transpose.getPermutation();
  Value moved = rewriter.cloneWith(op, operands, [&](Op copy) { renameAxes(copy, permutation); });
  return rewriter.replace(rewriter.transpose(moved, permutation));
}

/// A normalization of the last axis reads whole rows, which suits it and the matmul that follows.
LogicalResult sinkThroughNormalize(NormalizeOp op, Rewriter &rewriter) {
  if (llvm::is_contained(op.getAxes(), rankOf(op) - 1))
    return failure();
  return sinkThrough(op, rewriter);
}

/// A matmul reads its right operand either way round, so the innermost axis need not move.
LogicalResult sinkIntoMatMul(MatMulOp op, Rewriter &rewriter) {
  auto transpose = op.getRhs().getDefiningOp<TransposeOp>();
  if (!transpose)
    return failure();
  Shape permutation(transpose.getPermutation());
  int64_t last = std::ssize(permutation) - 1;
  if (permutation[last - 1] != last)
    return failure();
  std::swap(permutation[last - 1], permutation[last]);
  Value rhs = rewriter.transpose(transpose.getInput(), permutation);
  return rewriter.replace(rewriter.cloneWith(
      op, {op.getLhs(), rhs}, [&](MatMulOp copy) { copy.setTransposeRhs(!op.getTransposeRhs()); }));
}

} // namespace

void addTransposeSinkingRules(RewritePatternSet &patterns) {
  addRules(patterns, sinkThroughElementwise, sinkThroughConcat, sinkThrough<SliceOp>,
           sinkThrough<PadOp>, sinkThrough<ReduceOp>, sinkThroughNormalize, sinkIntoMatMul);
}

} // namespace nnc::graph
