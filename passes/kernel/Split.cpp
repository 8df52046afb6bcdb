// Divides ops that are too large for one kernel.
#include "dialects/graph/Builder.h"
#include "dialects/graph/Evaluate.h"
#include "dialects/kernel/Layout.h"
#include "passes/kernel/KernelPasses.h"
#include "passes/kernel/families/Rows.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

/// An axis of an operand, and the axis of the result that alone depends on it.
struct AxisPair {
  int64_t operand, result;
};

std::optional<AxisPair> separableAxis(OpOperand &use) {
  int64_t rank = tensorType(use.get()).getRank();
  if (auto conv = dyn_cast<graph::ConvOp>(use.getOwner()))
    if (use.getOperandNumber() == 1 && conv.getGroups() == 1)
      return AxisPair{0, 1};
  if (auto matmul = dyn_cast<graph::MatMulOp>(use.getOwner())) {
    int64_t last = tensorType(matmul).getRank() - 1;
    if (use.getOperandNumber() == 0)
      return AxisPair{rank - 2, last - 1};
    return AxisPair{rank - (matmul.getTransposeRhs() ? 2 : 1), last};
  }
  // An index that goes straight into one read, as the column does in an embedding.
  if (auto generate = dyn_cast<graph::GenerateOp>(use.getOwner())) {
    int reads = 0;
    generate.walk([&](graph::ReadOp read) { reads += read.getInput() == use.getOperandNumber(); });
    for (BlockArgument index : llvm::reverse(generate.getBody().getArguments())) {
      auto read = index.hasOneUse() ? dyn_cast<graph::ReadOp>(*index.user_begin()) : nullptr;
      if (!read || reads != 1 || read.getInput() != use.getOperandNumber())
        continue;
      AxisPair axes{index.use_begin()->getOperandNumber(), index.getArgNumber()};
      if (shapeOf(use.get())[axes.operand] == generate.getShape()[axes.result])
        return axes;
    }
  }
  return std::nullopt;
}

/// Computes an op in parts, each from a slice of a constant that exceeds a binding.
LogicalResult splitWeights(RewriterBase &rewriter, OpOperand &use, AxisPair axes, int64_t parts) {
  Operation *op = use.getOwner();
  auto constant = use.get().getDefiningOp<graph::ConstantOp>();
  int64_t length = shapeOf(constant)[axes.operand], step = ceilDiv(length, parts);
  // Whole blocks of any layout.
  if (step >= 64)
    step = roundUp(step, 16);
  graph::Builder builder(rewriter, op->getLoc());
  SmallVector<Value> results;
  for (int64_t start = 0; start < length; start += step) {
    int64_t size = std::min(step, length - start);
    rewriter.setInsertionPoint(op);
    Value slice = builder.sliceAxis(constant, axes.operand, start, size);
    if (auto unfolded = slice.getDefiningOp<graph::SliceOp>()) {
      FailureOr<graph::ConstantOp> folded = graph::fold(rewriter, unfolded);
      if (failed(folded))
        return failure();
      slice = *folded;
    }
    rewriter.setInsertionPoint(op);
    Operation *part = rewriter.clone(*op);
    part->setOperand(use.getOperandNumber(), slice);
    Shape shape(shapeOf(op->getResult(0)));
    shape[axes.result] = size;
    part->getResult(0).setType(tensorType(op->getResult(0)).clone(shape));
    if (auto generate = dyn_cast<graph::GenerateOp>(part))
      generate.setShape(shape);
    results.push_back(part->getResult(0));
  }
  rewriter.replaceOp(op, builder.concat(results, axes.result));
  if (constant->use_empty())
    graph::eraseConstant(rewriter, constant);
  return success();
}

/// Reduces runs of the longest axis first, where a few workgroups would otherwise do all the work.
void splitReduction(RewriterBase &rewriter, graph::ReduceOp op, const Profile &profile) {
  constexpr int64_t kLongRow = 1 << 15, kRun = 1 << 11;
  Shape shape(shapeOf(op.getInput()));
  int64_t rows = tensorType(op).getNumElements();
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
    if (isa<FloatType>(element))
      result.setType(tensorType(result).clone(computeType(element)));
    return result;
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
    return isMean ? total / static_cast<double>(length) : total;
  }));
}

/// Gives each run of a row its own workgroup, where rows are too few to fill the GPU.
void splitNormalization(RewriterBase &rewriter, graph::NormalizeOp op, const Profile &profile) {
  // In vectors.
  constexpr int64_t kLongRow = 6 << 10, kShortestRun = 1 << 10, kLongestRun = 1 << 12;
  // Every workgroup of the second step reads the moments of all its row's runs.
  constexpr int64_t kMostRuns = 256;
  RowSpace space(op, op.getAxes());
  // A workgroup that reads whole cache lines takes this many rows.
  int64_t together = space.rowsInner ? std::min<int64_t>(space.rows(), 8) : 1;
  int64_t vectors = space.vectors() * together, workgroups = space.rows() / together;
  if (vectors < kLongRow || workgroups >= 2 * profile.computeUnits)
    return;
  int64_t run = std::clamp<int64_t>(
      llvm::bit_floor<uint64_t>(vectors * workgroups / (8 * profile.computeUnits)), kShortestRun,
      kLongestRun);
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

LogicalResult split(func::FuncOp function, Selector &selector) {
  IRRewriter rewriter(function.getContext());
  for (Operation &op : llvm::make_early_inc_range(function.front())) {
    if (auto reduce = dyn_cast<graph::ReduceOp>(op)) {
      if (!graph::getConstant(reduce.getInput()))
        splitReduction(rewriter, reduce, selector.profile);
      continue;
    }
    if (auto normalize = dyn_cast<graph::NormalizeOp>(op)) {
      splitNormalization(rewriter, normalize, selector.profile);
      continue;
    }
    for (OpOperand &use : op.getOpOperands()) {
      // Half a binding leaves room for a layout's padding.
      int64_t parts =
          ceilDiv(Layout(tensorType(use.get())).bytes(), selector.profile.bindingRangeBytes / 2);
      if (parts < 2 || !use.get().getDefiningOp<graph::ConstantOp>())
        continue;
      if (std::optional<AxisPair> axes = separableAxis(use)) {
        if (failed(splitWeights(rewriter, use, *axes, parts)))
          return failure();
        break;
      }
    }
  }
  return success();
}

} // namespace nnc::kernel
