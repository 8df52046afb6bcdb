// A matrix product with a small result and a long sum, such as a Gram matrix, would leave most of
// the GPU idle. It becomes a batch of products over parts of the sum, and their total.
#include "dialects/kernel/Layout.h"
#include "passes/kernel/KernelPasses.h"
#include "passes/kernel/Rewriting.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

/// The least part of a sum, and the side of a tile, that a workgroup runs well.
constexpr int64_t kShortestPart = 1024, kTileSide = 32;

/// Weights, quantised or not, are laid out for their kernel, which a view of them would prevent.
bool areWeights(Value value) {
  Operation *op = value.getDefiningOp();
  return isa_and_present<graph::TensorOp>(op) && llvm::all_of(op->getOperands(), [](Value input) {
           return input.getDefiningOp<graph::ConstantOp>();
         });
}

/// `operand` with `axis` cut into parts, which become its last batch axis.
Value inParts(graph::Builder &builder, Value operand, int64_t axis, int64_t parts, int64_t length) {
  Shape shape(shapeOf(operand)), padding(shape.size());
  padding[axis] = parts * length - shape[axis];
  if (padding[axis] > 0)
    operand = builder.pad(operand, nullptr, graph::PadMode::Constant, Shape(shape.size()), padding);
  shape[axis] = length;
  shape.insert(shape.begin() + axis, parts);
  operand = builder.reshape(operand, shape);
  if (axis + 2 < std::ssize(shape))
    return operand;
  Shape order(axesOf(tensorType(operand)));
  std::swap(order[axis - 1], order[axis]);
  return builder.transpose(operand, order);
}

} // namespace

LogicalResult splitSums(func::FuncOp function, Selector &selector) {
  IRRewriter rewriter(function.getContext());
  for (graph::MatMulOp op : llvm::make_early_inc_range(function.getOps<graph::MatMulOp>())) {
    ArrayRef<int64_t> shape = shapeOf(op);
    int64_t rank = std::ssize(shape), depth = shapeOf(op.getLhs()).back();
    int64_t tiles = ShapedType::getNumElements(shape.drop_back(2)) *
                    ceilDiv(shape[rank - 2], kTileSide) * ceilDiv(shape.back(), kTileSide);
    int64_t parts = std::min(depth / kShortestPart, 4 * selector.profile.computeUnits / tiles);
    if (parts < 8 || !isa<FloatType>(elementTypeOf(op)) || areWeights(op.getRhs()) ||
        rank + 1 > static_cast<int64_t>(graph::kMaxRank))
      continue;
    int64_t length = powerOfTwoUpTo(depth / parts);
    parts = ceilDiv(depth, length);

    rewriter.setInsertionPoint(op);
    graph::Builder builder(rewriter, op.getLoc());
    int64_t rhsAxis = rankOf(op.getRhs()) - (op.getTransposeRhs() ? 1 : 2);
    Value lhs = inParts(builder, op.getLhs(), rankOf(op.getLhs()) - 1, parts, length);
    Value rhs = inParts(builder, op.getRhs(), rhsAxis, parts, length);
    Value products = productLike(builder, op, lhs, rhs, op.getTransposeRhs());
    if (!products)
      return failure();
    Value total =
        builder.reduce(storeAs(products, rewriter.getF32Type()), graph::Combiner::Sum, {rank - 2});
    rewriter.replaceOp(op, builder.convert(builder.reshape(total, shape), elementTypeOf(op)));
  }
  return success();
}

} // namespace nnc::kernel
