// Products of one tensor with several weights, whose results are then divided into heads, become
// one product and slices of it. That fills a large GPU better, and attention reads it through one
// binding. Other siblings stay apart, since each has work of its own to fuse.
#include "dialects/kernel/Remap.h"
#include "passes/graph/Term.h"
#include "passes/kernel/KernelPasses.h"
#include "passes/kernel/Rewriting.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

struct Projection {
  graph::MatMulOp product;
  /// The product, or its sum with `bias`.
  Value result;
  std::vector<double> bias;
};

std::optional<Projection> matchProjection(graph::MatMulOp product) {
  Value weights = product.getRhs();
  if (!weights.getDefiningOp<graph::ConstantOp>() || !weights.hasOneUse() || rankOf(weights) != 2 ||
      !isa<Float16Type, Float32Type>(elementTypeOf(weights)))
    return std::nullopt;
  int64_t outputs = shapeOf(product).back();
  Projection projection{product, product, std::vector<double>(outputs)};
  auto sum =
      product->hasOneUse() ? dyn_cast<graph::ElementwiseOp>(*product->user_begin()) : nullptr;
  if (sum && shapeOf(sum) == shapeOf(product) && isa<Float16Type, Float32Type>(elementTypeOf(sum)))
    for (auto [term, other] : graph::Term(sum).operandOrders<arith::AddFOp>())
      if (std::optional<HostTensor> bias = other.getData();
          bias && term == graph::Term(product) && bias->getType().getNumElements() == outputs &&
          bias->getShape().take_back() == ArrayRef(outputs))
        projection = {product, sum, bias->toFloats()};
  // Whole vectors keep each slice aligned.
  if (outputs % 8 != 0 || !llvm::all_of(projection.result.getUsers(), isView))
    return std::nullopt;
  return projection;
}

/// Projections merge if they agree in this.
auto kindOf(Projection projection) {
  return std::tuple(projection.product.getLhs(), projection.product->getAttrDictionary(),
                    elementTypeOf(projection.product.getRhs()), elementTypeOf(projection.result));
}

LogicalResult merge(RewriterBase &base, MutableArrayRef<Projection> siblings) {
  graph::MatMulOp first = siblings.front().product;
  SmallVector<Value> weights;
  SmallVector<Location> locations;
  std::vector<double> bias;
  for (Projection &sibling : siblings) {
    weights.push_back(sibling.product.getRhs());
    if (first->isBeforeInBlock(weights.back().getDefiningOp()))
      weights.back().getDefiningOp()->moveBefore(first);
    locations.append({sibling.product.getLoc(), sibling.result.getLoc()});
    llvm::append_range(bias, sibling.bias);
  }
  base.setInsertionPoint(first);
  graph::Builder builder(base, base.getFusedLoc(locations));
  auto joined = foldWhole(base, builder.concat(weights, first.getTransposeRhs() ? 0 : 1));
  if (failed(joined))
    return failure();
  Value product = productLike(builder, first, first.getLhs(), *joined, first.getTransposeRhs());
  if (!product)
    return failure();
  Value whole = builder.map({product, builder.floats(bias, std::ssize(bias), base.getF32Type())},
                            elementTypeOf(siblings.front().result), std::plus());

  int64_t start = 0, axis = rankOf(whole) - 1;
  for (Projection &sibling : siblings) {
    base.replaceAllUsesWith(sibling.result,
                            builder.sliceAxis(whole, axis, start, std::ssize(sibling.bias)));
    start += std::ssize(sibling.bias);
  }
  return success();
}

} // namespace

LogicalResult mergeProjections(func::FuncOp function, Selector &) {
  llvm::MapVector<decltype(kindOf({})), SmallVector<Projection>> kinds;
  for (graph::MatMulOp product : function.getOps<graph::MatMulOp>())
    if (std::optional<Projection> projection = matchProjection(product))
      kinds[kindOf(*projection)].push_back(*projection);
  IRRewriter rewriter(function.getContext());
  for (auto &[kind, siblings] : kinds) {
    if (siblings.size() < 2)
      continue;
    if (failed(merge(rewriter, siblings)))
      return failure();
    // At once, so that the old weights are freed.
    for (Projection &sibling : siblings) {
      if (sibling.result != sibling.product)
        rewriter.eraseOp(sibling.result.getDefiningOp());
      auto weights = sibling.product.getRhs().getDefiningOp<graph::ConstantOp>();
      rewriter.eraseOp(sibling.product);
      graph::eraseConstant(rewriter, weights);
    }
  }
  return success();
}

} // namespace nnc::kernel
