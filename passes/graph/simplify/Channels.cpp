#include "passes/graph/simplify/Channels.h"

using namespace mlir;

namespace nnc::graph {

bool variesOnlyAlong(ArrayRef<int64_t> shape, size_t rank, size_t axis) {
  for (auto [index, size] : llvm::enumerate(shape))
    if (size != 1 && index + rank - shape.size() != axis)
      return false;
  return true;
}

Epilogue::Epilogue(Operation *convolution) : convolution(convolution) {
  for (Value value = convolution->getResult(0); value.hasOneUse(); value = last()->getResult(0)) {
    auto user = dyn_cast<ElementwiseOp>(*value.user_begin());
    auto isPerChannel = [&](Value input) {
      return input == value || variesOnlyAlong(shapeOf(input), shapeOf(value).size(), 1);
    };
    if (!user || shapeOf(user) != shapeOf(value) || !llvm::all_of(user.getInputs(), isPerChannel))
      return;
    ops.push_back(user);
  }
}

Value Epilogue::rebuild(Value value, Rewriter &rewriter, function_ref<Value(Value)> adapt) const {
  Value original = convolution->getResult(0);
  for (Operation *op : ops) {
    SmallVector<Value> inputs;
    for (Value input : op->getOperands()) {
      bool isScalar = sizeOf(input) == 1;
      inputs.push_back(input == original ? value : isScalar ? input : adapt(input));
    }
    value = rewriter.cloneWith(cast<ElementwiseOp>(op), inputs);
    original = op->getResult(0);
  }
  return value;
}

} // namespace nnc::graph
