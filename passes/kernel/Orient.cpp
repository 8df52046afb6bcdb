// Layouts are chosen after kernels, so a stage assumes that a map comes in blocks of channels. This
// pass tells it where that is known to be wrong, and restates stages whose vectors would lie badly.
#include "dialects/kernel/Layout.h"
#include "dialects/kernel/Remap.h"
#include "passes/graph/Term.h"
#include "passes/kernel/KernelPasses.h"
#include "passes/kernel/Rewriting.h"
#include "passes/kernel/families/Geometry.h"
#include "passes/kernel/families/RowSpace.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

/// A longer chain of ops is likely to be stored on the way.
constexpr int kLongestChain = 8;

void setVectorAxis(Operation *stage, int64_t axis) {
  stage->setAttr(kVectorAxisAttribute, Builder(stage).getI64IntegerAttr(axis));
}

/// A pool whose large windows lie side by side is a reduction, in which a team shares each window.
/// Returns the op that does the work.
Operation *reduceTiles(RewriterBase &rewriter, graph::PoolOp pool) {
  constexpr int64_t kFewestTaps = 64;
  ArrayRef<int64_t> window = pool.getWindow(), result = shapeOf(pool);
  auto allAre = [](ArrayRef<int64_t> values, int64_t value) {
    return llvm::count(values, value) == std::ssize(values);
  };
  if (ShapedType::getNumElements(window) < kFewestTaps || !allAre(pool.getPads(), 0) ||
      !allAre(pool.getOverhang(), 0) || !allAre(pool.getDilations(), 1))
    return pool;
  Shape covered(result.take_front(2)), tiles = covered, axes;
  for (auto [size, stride, count] :
       llvm::zip_equal(window, pool.getStrides(), result.drop_front(2))) {
    if (count > 1 && stride != size)
      return pool;
    covered.push_back(count * size);
    tiles.append({count, size});
    axes.push_back(std::ssize(tiles) - 1);
  }
  rewriter.setInsertionPoint(pool);
  graph::Builder builder(rewriter, pool.getLoc());
  Value input = pool.getInput();
  if (ArrayRef(covered) != shapeOf(input))
    input = builder.slice(input, Shape(result.size(), 0), Shape(result.size(), 1), covered);
  Value reduced = builder.reduce(builder.reshape(input, tiles), pool.getKind(), axes);
  rewriter.replaceOp(pool, builder.reshape(storeAs(reduced, elementTypeOf(pool)), result));
  return reduced.getDefiningOp();
}

/// Kernels fill their vectors with a product's columns, so a matrix times a vector is turned round.
void turnRound(RewriterBase &rewriter, graph::MatMulOp op) {
  Shape shape(shapeOf(op)), row(shapeOf(op.getRhs()).drop_back(2));
  if (shape.back() != 1 || shape.end()[-2] < 4 || shapeOf(op.getLhs()).back() < 32)
    return;
  row.append({1, shapeOf(op.getLhs()).back()});
  rewriter.setInsertionPoint(op);
  graph::Builder builder(rewriter, op.getLoc());
  Value product = productLike(builder, op, builder.reshape(op.getRhs(), row), op.getLhs(),
                              /*transposeRhs=*/true);
  rewriter.replaceOp(op, builder.reshape(storeAs(product, elementTypeOf(op)), shape));
}

/// Turns a product with a transposed softmax round. Attention over a map is often written so, and
/// its kernel takes the weights on the left. A single row stays, or it would become a column.
bool putWeightsFirst(RewriterBase &rewriter, graph::MatMulOp op) {
  auto softmax = graph::Term(op.getRhs()).as<graph::NormalizeOp>();
  if (!op.getTransposeRhs() || shapeOf(op).end()[-2] == 1 || !softmax ||
      softmax.getKind() != graph::Normalization::Softmax)
    return false;
  Shape order = axesOf(tensorType(op));
  std::swap(order.back(), order.end()[-2]);
  rewriter.setInsertionPoint(op);
  graph::Builder builder(rewriter, op.getLoc());
  Value product = productLike(builder, op, op.getRhs(), op.getLhs(), /*transposeRhs=*/true);
  rewriter.replaceOp(op, builder.transpose(storeAs(product, elementTypeOf(op)), order));
  return true;
}

/// Whether `tensor` is one of the model's inputs, or is read from one in the same order.
bool isRowMajor(Value tensor) {
  for (int step = 0; step < kLongestChain && !isa<BlockArgument>(tensor); ++step) {
    Operation *op = tensor.getDefiningOp();
    if (!isa<graph::ElementwiseOp, graph::ReshapeOp, graph::SliceOp, graph::PadOp>(op))
      return false;
    tensor = largestOperand(op);
  }
  return isa<BlockArgument>(tensor);
}

/// The model's output that `tensor` becomes in the same order, if it goes nowhere else.
Value outputFrom(Value tensor) {
  auto isEarlier = [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); };
  for (int step = 0; step < kLongestChain && !tensor.use_empty(); ++step) {
    if (tensor.hasOneUse() && isa<func::ReturnOp>(*tensor.user_begin()))
      return tensor;
    if (!llvm::all_of(tensor.getUsers(), llvm::IsaPred<graph::ElementwiseOp, graph::ReshapeOp>))
      break;
    // An activation may read it twice, as x * sigmoid(x) does.
    tensor = llvm::max_element(tensor.getUsers(), isEarlier)->getResult(0);
  }
  return nullptr;
}

void orientConvolution(Operation *conv) {
  Builder builder(conv);
  if (isRowMajor(conv->getOperand(0)))
    conv->setAttr(kRowMajorInputAttribute, builder.getUnitAttr());
  if (Value output = outputFrom(conv->getResult(0)))
    conv->setAttr(kRowMajorResultAttribute,
                  builder.getI64IntegerAttr(storageBits(elementTypeOf(output))));
}

void orientRows(Operation *stage, ArrayRef<int64_t> axes) {
  RowSpace usual(stage, axes);
  int64_t last = std::ssize(usual.shape) - 1;
  if (last < 0)
    return;
  setVectorAxis(stage, last);
  // Vectors that are neither aligned nor interleaved would gain nothing.
  if (!RowSpace(stage, axes).interleaved &&
      (usual.vectorAxis == last || usual.shape[last] % 4 != 0))
    stage->removeAttr(kVectorAxisAttribute);
}

/// Puts the vectors of a group normalisation along the channels of one group, as the map has them.
void orientGroups(RewriterBase &rewriter, graph::NormalizeOp op) {
  auto reshape = op.getInput().getDefiningOp<graph::ReshapeOp>();
  if (!reshape)
    return;
  ArrayRef<int64_t> map = shapeOf(reshape.getInput()), grouped = shapeOf(op);
  if (map.size() < 4 || grouped.size() < 3 || op.getAxes().size() + 2 != grouped.size() ||
      op.getAxes().front() != 2 || grouped[0] != map[0] || map[1] % grouped[1] != 0 ||
      map[1] < 3 * grouped[1])
    return;
  Shape shape = {map[0], grouped[1], map[1] / grouped[1]};
  llvm::append_range(shape, map.drop_front(2));
  rewriter.setInsertionPoint(op);
  graph::Builder builder(rewriter, op.getLoc());
  Value result = builder.normalize(builder.reshape(reshape.getInput(), shape), op.getKind(),
                                   llvm::to_vector(llvm::seq<int64_t>(2, std::ssize(shape))),
                                   op.getEpsilon().convertToFloat());
  setVectorAxis(result.getDefiningOp(), 2);
  rewriter.replaceOp(op, builder.reshape(storeAs(result, elementTypeOf(op)), grouped));
}

} // namespace

LogicalResult orient(func::FuncOp function, Selector &) {
  IRRewriter rewriter(function.getContext());
  for (Operation &each : llvm::make_early_inc_range(function.front())) {
    Operation *op = &each;
    // The builder would fold what is made of a constant.
    if (!isStage(op) || graph::getConstant(op->getOperand(0)))
      continue;
    if (auto product = dyn_cast<graph::MatMulOp>(op)) {
      if (isa<FloatType>(elementTypeOf(product)) && !putWeightsFirst(rewriter, product))
        turnRound(rewriter, product);
      continue;
    }
    if (auto conv = Contraction::of(op); conv && !conv->isDepthwise()) {
      orientConvolution(op);
      continue;
    }
    if (auto pool = dyn_cast<graph::PoolOp>(op))
      op = reduceTiles(rewriter, pool);
    auto normalize = dyn_cast<graph::NormalizeOp>(op);
    if (!isRowMajor(op->getOperand(0))) {
      if (normalize)
        orientGroups(rewriter, normalize);
    } else if (normalize) {
      orientRows(op, normalize.getAxes());
    } else if (auto reduce = dyn_cast<graph::ReduceOp>(op)) {
      orientRows(op, reduce.getAxes());
    } else if (ChannelWindow::of(op)) {
      setVectorAxis(op, rankOf(op->getOperand(0)) - 1);
    }
  }
  return success();
}

} // namespace nnc::kernel
