#include "dialects/kernel/Remap.h"

#include "dialects/graph/Graph.h"

using namespace mlir;

namespace nnc::kernel {

Indices broadcastIndices(ArrayRef<Index> indices, ArrayRef<int64_t> shape) {
  Indices result;
  for (auto [index, size] : llvm::zip_equal(indices.take_back(shape.size()), shape))
    result.push_back(size == 1 ? Index(0) : index);
  return result;
}

Value largestOperand(Operation *op) {
  return *llvm::max_element(op->getOperands(),
                            [](Value a, Value b) { return sizeOf(a) < sizeOf(b); });
}

bool isView(Operation *op) {
  return isa<graph::ReshapeOp, graph::TransposeOp, graph::SliceOp, graph::BroadcastOp>(op);
}

Indices sourceIndices(Operation *view, ArrayRef<Index> indices) {
  ArrayRef<int64_t> shape = shapeOf(view->getOperand(0));
  if (isa<graph::ReshapeOp>(view))
    return unflatten(flatten(indices, shapeOf(view->getResult(0))), shape);
  if (isa<graph::BroadcastOp>(view))
    return broadcastIndices(indices, shape);
  Indices source(shape.size());
  for (auto [axis, index] : llvm::enumerate(indices)) {
    if (auto slice = dyn_cast<graph::SliceOp>(view))
      source[axis] = (slice.getSizes()[axis] > 1 ? index * slice.getSteps()[axis] : 0) +
                     slice.getStarts()[axis];
    else
      source[cast<graph::TransposeOp>(view).getPermutation()[axis]] = index;
  }
  return source;
}

bool isInvertibleView(Operation *op) {
  if (auto slice = dyn_cast<graph::SliceOp>(op))
    return llvm::all_of(slice.getSteps(), [](int64_t step) { return step == 1; });
  return isa<graph::ReshapeOp, graph::TransposeOp>(op);
}

Element destinationOf(Operation *view, Element element) {
  ArrayRef<int64_t> shape = shapeOf(view->getResult(0));
  Indices source = element.indices;
  if (isa<graph::ReshapeOp>(view)) {
    element.indices = unflatten(flatten(source, shapeOf(view->getOperand(0))), shape);
    return element;
  }
  for (auto [axis, index] : llvm::enumerate(element.indices)) {
    if (auto slice = dyn_cast<graph::SliceOp>(view)) {
      index = source[axis] - slice.getStarts()[axis];
      element.require(index, shape[axis]);
    } else {
      index = source[cast<graph::TransposeOp>(view).getPermutation()[axis]];
    }
  }
  return element;
}

bool readsInPlace(OpOperand &use) {
  auto generate = dyn_cast<graph::GenerateOp>(use.getOwner());
  if (!generate || generate.getShape() != shapeOf(use.get()))
    return false;
  auto check = [&](graph::ReadOp read) {
    return read.getInput() != use.getOperandNumber() ||
                   llvm::equal(read.getIndices(), generate.getBody().getArguments())
               ? WalkResult::advance()
               : WalkResult::interrupt();
  };
  return !generate.walk(check).wasInterrupted();
}

SmallVector<Operation *> opsBetween(Value from, Value to) {
  SmallVector<Operation *> ops;
  llvm::SmallDenseSet<Value> reached = {from};
  for (Operation *op = from.getDefiningOp(); op != to.getDefiningOp();) {
    op = op->getNextNode();
    if (llvm::any_of(op->getOperands(), [&](Value value) { return reached.contains(value); })) {
      reached.insert(op->getResult(0));
      ops.push_back(op);
    }
  }
  return ops;
}

Element destinationOf(Value from, Value to, Element element) {
  for (Operation *op : opsBetween(from, to))
    if (isView(op))
      element = destinationOf(op, std::move(element));
  return element;
}

} // namespace nnc::kernel
