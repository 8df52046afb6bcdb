#include "passes/graph/simplify/Shuffle.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "passes/graph/simplify/Rewrites.h"

using namespace mlir;

namespace nnc::graph {

Shuffle::Shuffle(Layout layout) : digits(std::move(layout)) { collapse(&digits); }

std::optional<Shuffle> Shuffle::of(ArrayRef<Operation *> chain) {
  std::optional<Shuffle> shuffle(Layout::rowMajor(shapeOf(chain.front()->getOperand(0))));
  for (Operation *op : chain)
    shuffle = shuffle ? shuffle->then(op) : std::nullopt;
  return shuffle;
}

std::optional<Shuffle> Shuffle::then(Operation *op) const {
  auto transpose = dyn_cast<TransposeOp>(op);
  if (!transpose)
    return *this;
  auto axes = split(shapeOf(transpose.getInput()));
  if (!axes)
    return std::nullopt;
  Layout moved;
  for (int64_t axis : transpose.getPermutation()) {
    moved.sizes.append((*axes)[axis].sizes);
    moved.strides.append((*axes)[axis].strides);
  }
  return Shuffle(moved);
}

std::optional<SmallVector<Layout, 0>> Shuffle::split(ArrayRef<int64_t> shape) const {
  SmallVector<Layout, 0> axes(shape.size());
  Shape left = digits.sizes;
  size_t digit = 0;
  for (auto [axis, size] : llvm::zip(axes, shape))
    for (int64_t needed = size; needed > 1;) {
      int64_t taken = std::min(needed, left[digit]);
      if (std::max(needed, left[digit]) % taken != 0)
        return std::nullopt;
      needed /= taken;
      left[digit] /= taken;
      axis.sizes.push_back(taken);
      axis.strides.push_back(digits.strides[digit] * left[digit]);
      digit += left[digit] == 1;
    }
  return axes;
}

SmallVector<Operation *> shufflesBefore(Value value) {
  // Earlier ops have been merged already, so two transposes with their reshapes are enough.
  constexpr size_t kLongest = 5;
  SmallVector<Operation *> chain;
  while (chain.size() < kLongest && isShuffle(value.getDefiningOp()) && sizeOf(value) > 0) {
    chain.insert(chain.begin(), value.getDefiningOp());
    value = chain.front()->getOperand(0);
  }
  return chain;
}

bool movesOnlyUnitAxes(ArrayRef<int64_t> shape, ArrayRef<int64_t> permutation) {
  return llvm::is_sorted(
      llvm::filter_to_vector(permutation, [&](int64_t axis) { return shape[axis] != 1; }));
}

namespace {

/// The permutation that takes the shape `from` to `to` as `shuffle` does, if there is one.
std::optional<Shape> asPermutation(const Shuffle &shuffle, ArrayRef<int64_t> from,
                                   ArrayRef<int64_t> to) {
  auto axes = shuffle.split(to);
  if (!axes || from.size() != to.size())
    return std::nullopt;
  Layout source = Layout::rowMajor(from);
  Shape permutation;
  for (const Layout &axis : *axes) {
    int64_t stride = axis.strides.empty() ? 0 : axis.strides.front();
    auto candidates = llvm::seq<int64_t>(from.size());
    auto match = llvm::find_if(candidates, [&](int64_t i) {
      return from[i] == axis.size() && source.strides[i] == stride &&
             !llvm::is_contained(permutation, i);
    });
    if (axis.sizes.size() > 1 || match == candidates.end())
      return std::nullopt;
    permutation.push_back(*match);
  }
  return permutation;
}

/// A reshape that splits `source` into the digits, then the transpose that orders them.
Value transposeDigits(Value source, const Layout &digits, Rewriter &rewriter) {
  auto order = llvm::to_vector(llvm::seq<int64_t>(digits.sizes.size()));
  llvm::sort(order, [&](int64_t a, int64_t b) { return digits.strides[a] > digits.strides[b]; });
  return rewriter.transpose(rewriter.reshape(source, applyPermutation(digits.sizes, order)),
                            invertPermutationVector(order));
}

template <typename Op>
LogicalResult mergeShuffles(Op op, Rewriter &rewriter) {
  SmallVector<Operation *> whole = shufflesBefore(op);
  ArrayRef<int64_t> shape = shapeOf(op);
  for (ArrayRef<Operation *> chain = whole; chain.size() > 1; chain = chain.drop_front()) {
    std::optional<Shuffle> shuffle = Shuffle::of(chain);
    if (!shuffle)
      continue;
    Value source = chain.front()->getOperand(0);
    if (shuffle->isIdentity())
      return rewriter.replace(rewriter.reshape(source, shape));
    if (std::optional<Shape> permutation = asPermutation(*shuffle, shapeOf(source), shape))
      return rewriter.replace(rewriter.transpose(source, *permutation));
    if (llvm::count_if(chain, llvm::IsaPred<TransposeOp>) > 1 &&
        shuffle->digits.sizes.size() <= kMaxRank)
      return rewriter.replace(
          rewriter.reshape(transposeDigits(source, shuffle->digits, rewriter), shape));
  }
  return failure();
}

/// Unlike `mergeShuffles`, this keeps track of where axes of size 1 go.
LogicalResult composeTransposes(TransposeOp op, Rewriter &rewriter) {
  if (isIdentityPermutation(op.getPermutation()))
    return rewriter.replace(op.getInput());
  auto first = op.getInput().getDefiningOp<TransposeOp>();
  if (!first)
    return mergeShuffles(op, rewriter);
  return rewriter.replace(rewriter.transpose(
      first.getInput(), applyPermutation(first.getPermutation(), op.getPermutation())));
}

LogicalResult reshapeUnitTranspose(TransposeOp op, Rewriter &rewriter) {
  if (!movesOnlyUnitAxes(shapeOf(op.getInput()), op.getPermutation()))
    return failure();
  return rewriter.replace(rewriter.reshape(op.getInput(), shapeOf(op)));
}

} // namespace

void addShuffleRules(RewritePatternSet &patterns) {
  addRules(patterns, composeTransposes, mergeShuffles<ReshapeOp>);
}

void addUnitTransposeRules(RewritePatternSet &patterns) {
  addRules(patterns, reshapeUnitTranspose);
}

} // namespace nnc::graph
