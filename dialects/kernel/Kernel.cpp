#include "dialects/kernel/Kernel.h"

#include "dialects/kernel/Layout.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "dialects/kernel/KernelDialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/kernel/KernelAttributes.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/kernel/KernelOps.cpp.inc"

namespace nnc::kernel {

void KernelDialect::initialize() {
  addAttributes<LayoutAttr, ChoiceAttr>();
  addOperations<
#define GET_OP_LIST
#include "dialects/kernel/KernelOps.cpp.inc"
      >();
}

LogicalResult LayoutAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 ArrayRef<int64_t> order, ArrayRef<int64_t> blocks) {
  auto axes = llvm::to_vector(llvm::seq<int64_t>(blocks.size()));
  if (!std::ranges::is_permutation(order, axes))
    return emitError() << "a layout's order must name each axis once";
  if (llvm::any_of(blocks, [](int64_t block) { return block < 1; }))
    return emitError() << "a layout's blocks must be positive";
  return success();
}

LogicalResult verifyBody(Operation *op, TypeRange inputs, Type result) {
  auto sameShape = [](Type a, Type b) {
    auto inner = dyn_cast<RankedTensorType>(b);
    return inner && cast<ShapedType>(a).getShape() == inner.getShape();
  };
  Block &body = op->getRegion(0).front();
  if (!llvm::equal(inputs, body.getArgumentTypes(), sameShape))
    return op->emitOpError("needs a body argument of each input's shape");
  if (!isa<YieldOp>(body.back()) || !sameShape(result, yieldedBy(body).getType()))
    return op->emitOpError("must yield a tensor of its result's shape");
  return success();
}

LogicalResult GroupOp::verifyRegions() { return verifyBody(*this, getOperandTypes(), getType()); }

LogicalResult JoinOp::verify() {
  RankedTensorType type = tensorType(getResult());
  if (llvm::all_of(getInputs(), [](Value input) { return shapeOf(input).size() == 1; })) {
    int64_t elements = 0;
    for (Value input : getInputs())
      elements += sizeOf(input);
    if (elements != type.getNumElements())
      return emitOpError("needs inputs whose elements add up to its result's");
    return success();
  }
  if (type.getRank() < 2 || type.getDimSize(0) != 1)
    return emitOpError("needs a batch of one");
  int64_t channels = 0;
  for (Value input : getInputs()) {
    RankedTensorType part = tensorType(input);
    if (part.getRank() != type.getRank() ||
        part.getShape().drop_front(2) != type.getShape().drop_front(2) ||
        part.getElementType() != type.getElementType() || part.getEncoding() != type.getEncoding())
      return emitOpError("needs inputs that differ from its result only along axis 1");
    channels += part.getDimSize(1);
  }
  if (channels != type.getDimSize(1))
    return emitOpError("needs inputs whose channels add up to its result's");
  return success();
}

LogicalResult PackedOp::verify() {
  if (getValue().getNumElements() != Layout(tensorType(getResult())).elements())
    return emitOpError("needs as many elements as its layout stores");
  return success();
}

bool isStage(Operation *op) {
  return isa<graph::ConvOp, graph::MatMulOp, graph::PoolOp, graph::ReduceOp, graph::NormalizeOp,
             graph::ScanOp, graph::SortOp, graph::ScatterOp, MeasureOp, RescaleOp, WinogradInputOp,
             WinogradOutputOp>(op);
}

Stages stagesOf(Block &body) {
  return Stages(llvm::make_filter_range(llvm::make_pointer_range(body), isStage));
}

bool canFault(Operation *op) {
  return op->walk([](graph::CheckedIndexOp) { return WalkResult::interrupt(); }).wasInterrupted();
}

GroupOp outline(OpBuilder &builder, Value root, function_ref<bool(Operation *)> isInside,
                function_ref<Value(Value)> outerValue) {
  auto group = builder.create<GroupOp>(root.getLoc(), root.getType(), ValueRange(), ChoiceAttr());
  Block &body = group.getBody().emplaceBlock();
  OpBuilder inner = OpBuilder::atBlockEnd(&body);
  IRMapping copies;
  std::function<void(Value)> copy = [&](Value value) {
    if (copies.contains(value))
      return;
    Operation *op = value.getDefiningOp();
    if (op && isInside(op)) {
      llvm::for_each(op->getOperands(), copy);
      inner.clone(*op, copies);
      return;
    }
    group.getInputsMutable().append(outerValue ? outerValue(value) : value);
    auto type = RankedTensorType::get(shapeOf(value), elementTypeOf(value));
    copies.map(value, body.addArgument(type, value.getLoc()));
  };
  copy(root);
  inner.create<YieldOp>(root.getLoc(), copies.lookup(root));
  if (Stages stages = stagesOf(body); !stages.empty())
    group->setLoc(stages.front()->getLoc());
  return group;
}

GroupOp createCopy(OpBuilder &builder, Value value) {
  return outline(builder, value, [](Operation *) { return false; });
}

} // namespace nnc::kernel
