// An op whose weights exceed a binding is computed in parts, each from a slice of them.
#include "dialects/kernel/Layout.h"
#include "passes/kernel/KernelPasses.h"
#include "passes/kernel/Rewriting.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

/// An axis of an operand, and the axis of the result that alone depends on it.
struct AxisPair {
  int64_t operand, result;
};

std::optional<AxisPair> separableAxis(OpOperand &use) {
  int64_t rank = rankOf(use.get());
  if (auto conv = dyn_cast<graph::ConvOp>(use.getOwner()))
    if (use.getOperandNumber() == 1 && conv.getGroups() == 1)
      return AxisPair{0, 1};
  if (auto matmul = dyn_cast<graph::MatMulOp>(use.getOwner())) {
    int64_t last = rankOf(matmul) - 1;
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

LogicalResult computeInParts(RewriterBase &rewriter, OpOperand &use, AxisPair axes, int64_t parts) {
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
    auto slice = foldWhole(rewriter, builder.sliceAxis(constant, axes.operand, start, size));
    if (failed(slice))
      return failure();
    Operation *part = rewriter.clone(*op);
    part->setOperand(use.getOperandNumber(), *slice);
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

} // namespace

LogicalResult splitWeights(func::FuncOp function, Selector &selector) {
  IRRewriter rewriter(function.getContext());
  for (Operation &op : llvm::make_early_inc_range(function.front())) {
    for (OpOperand &use : op.getOpOperands()) {
      // Half a binding leaves room for a layout's padding.
      int64_t parts =
          ceilDiv(Layout(tensorType(use.get())).bytes(), selector.profile.bindingRangeBytes / 2);
      if (parts < 2 || !use.get().getDefiningOp<graph::ConstantOp>())
        continue;
      if (std::optional<AxisPair> axes = separableAxis(use)) {
        if (failed(computeInParts(rewriter, use, *axes, parts)))
          return failure();
        break;
      }
    }
  }
  return success();
}

} // namespace nnc::kernel
