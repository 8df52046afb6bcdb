#include "passes/kernel/fuse/Bindings.h"

#include "dialects/kernel/Layout.h"

using namespace mlir;

namespace nnc::kernel {

bool isLiteral(Operation *op) {
  return isa_and_nonnull<graph::ConstantOp>(op) && sizeOf(op->getResult(0)) == 1;
}

bool needsOwnBinding(Type constant, const Profile &profile) {
  return Layout(cast<RankedTensorType>(constant)).bytes() > profile.bindingRangeBytes / 4;
}

bool isTable(Value constant) {
  return Layout(tensorType(constant)).bytes() >= 1 << 18 &&
         llvm::any_of(constant.getUsers(), llvm::IsaPred<graph::GenerateOp>);
}

llvm::SetVector<Value> inputsOf(const OpSet &ops) {
  llvm::SetVector<Value> inputs;
  for (Operation *op : ops)
    for (Value operand : op->getOperands())
      if (!ops.contains(operand.getDefiningOp()) && !isLiteral(operand.getDefiningOp()))
        inputs.insert(operand);
  return inputs;
}

bool fitsOneKernel(const OpSet &ops, const Profile &profile) {
  int64_t bindings = 1 + llvm::any_of(ops, canFault);
  bool hasSmallConstants = false;
  for (Value input : inputsOf(ops)) {
    bool shares =
        isConstant(input) && !needsOwnBinding(input.getType(), profile) && !isTable(input);
    hasSmallConstants |= shares;
    bindings += !shares;
  }
  return bindings + hasSmallConstants <= profile.storageBuffers && ops.size() <= kMostOps;
}

} // namespace nnc::kernel
