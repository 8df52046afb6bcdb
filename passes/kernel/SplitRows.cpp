// A reduction or normalisation of a few long rows would leave most of the GPU idle. Its rows are
// cut into runs.
#include "passes/kernel/KernelPasses.h"
#include "passes/kernel/Rewriting.h"
#include "passes/kernel/families/RowSpace.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

/// Reduces runs of the longest axis first, where a few workgroups would otherwise do all the work.
void splitReduction(RewriterBase &rewriter, graph::ReduceOp op, const Profile &profile) {
  constexpr int64_t kLongRow = 1 << 15, kRun = 1 << 11;
  Shape shape(shapeOf(op.getInput()));
  int64_t rows = sizeOf(op);
  int64_t length = ShapedType::getNumElements(shape) / rows;
  if (length < kLongRow || rows >= 16 * profile.computeUnits)
    return;

  // The axis becomes [runs, run]. What does not fill a run is reduced on its own.
  int64_t axis = std::ranges::max(op.getAxes(), {}, [&](int64_t a) { return shape[a]; });
  int64_t run = ceilDiv(kRun * shape[axis], length), runs = shape[axis] / run;
  rewriter.setInsertionPoint(op);
  graph::Builder builder(rewriter, op.getLoc());
  bool isMean = op.getKind() == graph::Combiner::Mean;
  graph::Combiner kind = isMean ? graph::Combiner::Sum : op.getKind();
  Type element = elementTypeOf(op);
  auto reduce = [&](Value input, ArrayRef<int64_t> axes) {
    Value result = builder.reduce(input, kind, axes);
    return isa<FloatType>(element) ? storeAs(result, computeType(element)) : result;
  };

  Shape folded = shape, partial(shapeOf(op));
  folded[axis] = run;
  folded.insert(folded.begin() + axis, runs);
  partial[axis] = runs;
  Shape inner(op.getAxes());
  for (int64_t &reduced : inner)
    reduced += reduced >= axis;
  Value whole = builder.reshape(builder.sliceAxis(op.getInput(), axis, 0, runs * run), folded);
  Value parts = reduce(whole, inner);
  if (auto given = op->getAttrOfType<IntegerAttr>(kVectorAxisAttribute))
    parts.getDefiningOp()->setAttr(
        kVectorAxisAttribute,
        rewriter.getI64IntegerAttr(given.getInt() + (given.getInt() >= axis)));
  parts = builder.reshape(parts, partial);
  if (int64_t rest = shape[axis] % run)
    parts = builder.concat(
        {parts, reduce(builder.sliceAxis(op.getInput(), axis, runs * run, rest), op.getAxes())},
        axis);
  rewriter.replaceOp(op, builder.map({reduce(parts, {axis})}, element, [&](graph::Scalar total) {
    return isMean ? total / real(length) : total;
  }));
}

/// Gives each run of a row its own workgroup, where rows are too few to fill the GPU.
void splitNormalization(RewriterBase &rewriter, graph::NormalizeOp op, const Profile &profile) {
  // In vectors.
  constexpr int64_t kLongRow = 6 << 10, kShortestRun = 1 << 10, kLongestRun = 1 << 12;
  // Short runs, in the order of memory, leave the second step the most in the cache.
  constexpr int64_t kContiguousRun = 1 << 9;
  // Every workgroup of the second step reads the moments of all its row's runs.
  constexpr int64_t kMostRuns = 256;
  RowSpace space(op, op.getAxes());
  // A workgroup that reads whole cache lines takes this many rows.
  int64_t together = space.rowsInner ? std::min<int64_t>(space.rows(), 8) : 1;
  int64_t vectors = space.vectors() * together, workgroups = space.rows() / together;
  if (vectors < kLongRow || workgroups >= 2 * profile.computeUnits)
    return;
  int64_t filling = powerOfTwoUpTo(vectors * workgroups / (8 * profile.computeUnits));
  int64_t run =
      space.isContiguous() ? kContiguousRun : std::clamp(filling, kShortestRun, kLongestRun);
  Shape shape = {space.rows(), 3, std::min(ceilDiv(vectors, run), kMostRuns), space.rowLanes()};

  rewriter.setInsertionPoint(op);
  ArrayRef<NamedAttribute> attributes = op->getAttrDictionary().getValue();
  Value moments = rewriter.create<MeasureOp>(
      op.getLoc(), TypeRange{RankedTensorType::get(shape, rewriter.getF32Type())},
      ValueRange{op.getInput()}, attributes);
  rewriter.replaceOpWithNewOp<RescaleOp>(op, op->getResultTypes(),
                                         ValueRange{op.getInput(), moments}, attributes);
}

} // namespace

LogicalResult splitRows(func::FuncOp function, Selector &selector) {
  IRRewriter rewriter(function.getContext());
  for (Operation &op : llvm::make_early_inc_range(function.front())) {
    if (auto reduce = dyn_cast<graph::ReduceOp>(op);
        reduce && !graph::getConstant(reduce.getInput()))
      splitReduction(rewriter, reduce, selector.profile);
    else if (auto normalize = dyn_cast<graph::NormalizeOp>(op))
      splitNormalization(rewriter, normalize, selector.profile);
  }
  return success();
}

} // namespace nnc::kernel
