#include "passes/kernel/fuse/Bindings.h"

#include "dialects/kernel/Layout.h"
#include "dialects/kernel/Remap.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

bool isReadOnlyBy(Value tensor, const OpSet &ops) {
  return llvm::all_of(tensor.getUsers(), [&](Operation *user) {
    return isView(user) ? isReadOnlyBy(user->getResult(0), ops) : ops.contains(user);
  });
}

/// Whether a kernel will write `tensor`, at a place that is free to choose.
bool isPlaceable(Value tensor) {
  Operation *source = tensor.getDefiningOp();
  if (!source || isa<graph::SeedOp, JoinOp>(source))
    return false;
  while (source && isView(source))
    source = source->getOperand(0).getDefiningOp();
  return !source || !(isa<graph::ConstantOp>(source) || isDequantizing(source));
}

} // namespace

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

SmallVector<Value> ownInputsOf(const OpSet &ops, const Profile &profile) {
  // Layouts are not yet known, and may widen and pad a tensor.
  constexpr int64_t kMostBytesPerElement = 16;
  int64_t room = profile.bindingRangeBytes / kMostBytesPerElement;
  SmallVector<Value> own;
  for (Value input : inputsOf(ops))
    if (sizeOf(input) <= room && isPlaceable(input) && isReadOnlyBy(input, ops)) {
      room -= sizeOf(input);
      own.push_back(input);
    }
  return own;
}

int64_t countBindings(ArrayRef<Value> inputs, ArrayRef<Value> bundle, const Profile &profile) {
  int64_t bindings = !bundle.empty();
  bool hasSmallConstants = false;
  for (Value input : inputs) {
    bool shares =
        isConstant(input) && !needsOwnBinding(input.getType(), profile) && !isTable(input);
    hasSmallConstants |= shares;
    bindings += !shares && !llvm::is_contained(bundle, input);
  }
  return bindings + hasSmallConstants;
}

bool fitsBindings(const OpSet &ops, ArrayRef<Value> bundle, const Profile &profile) {
  int64_t written = 1 + llvm::any_of(ops, canFault);
  return written + countBindings(inputsOf(ops).getArrayRef(), bundle, profile) <=
         profile.storageBuffers;
}

bool fitsOneKernel(const OpSet &ops, const Profile &profile) {
  return ops.size() <= kMostOps && fitsBindings(ops, ownInputsOf(ops, profile), profile);
}

} // namespace nnc::kernel
