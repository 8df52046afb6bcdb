#include "dialects/program/Program.h"

#include "dialects/kernel/Layout.h"

using namespace mlir;

#include "dialects/program/ProgramDialect.cpp.inc"
#include "dialects/program/ProgramEnums.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/program/ProgramOps.cpp.inc"

namespace nnc::program {

void ProgramDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "dialects/program/ProgramOps.cpp.inc"
      >();
}

/// The coarsest alignment that Vulkan may ask of a binding, so that each tensor can be bound alone.
static int64_t aligned(int64_t bytes) { return static_cast<int64_t>(llvm::alignTo(bytes, 256)); }

int64_t bytesOf(TypeRange types) {
  int64_t bytes = 0;
  for (Type type : types)
    bytes = aligned(bytes) + kernel::Layout(cast<RankedTensorType>(type)).bytes();
  return bytes;
}

int64_t offsetOf(Value tensor) {
  auto result = cast<OpResult>(tensor);
  return aligned(
      bytesOf(TypeRange(result.getOwner()->getResults()).take_front(result.getResultNumber())));
}

SmallVector<Operation *> bindingsOf(DispatchOp dispatch) {
  llvm::SmallSetVector<Operation *, 8> bindings;
  for (Value tensor : dispatch->getOperands())
    bindings.insert(tensor.getDefiningOp());
  return {bindings.begin(), bindings.end()};
}

LogicalResult BufferOp::verify() {
  auto arenaBytes = static_cast<int64_t>(getParentOp().getArenaBytes());
  auto place = static_cast<int64_t>(getPlace());
  if (getSpace() == Space::Arena && (place < 0 || place + bytesOf(getResultTypes()) > arenaBytes))
    return emitOpError("lies outside the arena");
  if (getParts().empty())
    return success();

  bool isBundle = getNumResults() > 1;
  if (isBundle && !llvm::equal(getParts().getTypes(), getResultTypes()))
    return emitOpError("needs a part of each of its tensors' types");
  int64_t offset = 0;
  for (auto [number, value] : llvm::enumerate(getParts())) {
    auto part = value.getDefiningOp<BufferOp>();
    offset = isBundle ? aligned(offset) : offset;
    bool isInOutput = getSpace() == Space::Output;
    bool isInPlace =
        part && part.getNumResults() == 1 && part.getSpace() == getSpace() &&
        (isInOutput ? part.getPlace() == getPlace() && part.getOffset() == getOffset() + offset
                    : getSpace() == Space::Arena && part.getPlace() == getPlace() + offset);
    if (!isInPlace)
      return emitOpError("needs part ")
             << number << (isInOutput ? " in the output at " : " in the arena at ")
             << (isInOutput ? offset : place + offset);
    offset += bytesOf(value.getType());
  }
  if (offset != bytesOf(getResultTypes()))
    return emitOpError("needs parts that fill it");
  return success();
}

LogicalResult DispatchOp::verifyRegions() {
  auto buffer = getOutput().getDefiningOp<BufferOp>();
  if (!buffer || (buffer.getSpace() != Space::Arena && buffer.getSpace() != Space::Output))
    return emitOpError("must write to the arena or to an output");
  if (!buffer.getParts().empty() || buffer.getNumResults() != 1)
    return emitOpError("must write a buffer of one tensor with no parts");
  return kernel::verifyBody(*this, getInputs().getTypes(), getOutput().getType());
}

} // namespace nnc::program
