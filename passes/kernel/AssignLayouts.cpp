// Gives each tensor its layout. Any kernel can read any layout, so a tensor takes the one that its
// producer writes in whole vectors: NC4HW4 after a convolution. The model's inputs and outputs stay
// row-major, and their conversion is part of a neighbour's loads or stores.
#include "dialects/kernel/Layout.h"
#include "dialects/kernel/Remap.h"
#include "passes/kernel/KernelPasses.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

class LayoutAssigner {
public:
  LayoutAssigner(func::FuncOp function, Selector &selector)
      : function(function), selector(selector), builder(function.getContext()) {}

  LogicalResult run() {
    for (Operation &op : llvm::make_early_inc_range(function.front())) {
      if (auto group = dyn_cast<GroupOp>(op); group && failed(assign(group)))
        return failure();
      if (isa<BundleOp>(op))
        for (auto [input, output] : llvm::zip_equal(op.getOperands(), op.getResults()))
          output.setType(input.getType());
      if (auto join = dyn_cast<JoinOp>(op))
        join.getResult().setType(typeWithin(join, join));
      for (OpOperand &use : op.getOpOperands())
        if (RankedTensorType type = typeNeededBy(use); type && failed(provide(use, type)))
          return failure();
    }
    return success();
  }

private:
  /// The type of `tensor` as the result of `join`, or as one of its parts.
  RankedTensorType typeWithin(JoinOp join, Value tensor) const {
    Type element = elementTypeOf(join);
    auto type = RankedTensorType::get(shapeOf(tensor), element);
    bool isFlat = shapeOf(join.getOperand(0)).size() == 1;
    return isFlat ? type : Layout::blocked(type, 1, channelBlock(element, selector.profile));
  }

  /// The type that a join or the model's result insists on, if `use` is one of those.
  RankedTensorType typeNeededBy(OpOperand &use) {
    if (isa<func::ReturnOp>(use.getOwner()))
      return cast<RankedTensorType>(function.getResultTypes()[use.getOperandNumber()]);
    if (auto join = dyn_cast<JoinOp>(use.getOwner()))
      return typeWithin(join, use.get());
    return nullptr;
  }

  /// Copies the operand, unless a kernel can write it in place.
  LogicalResult provide(OpOperand &use, RankedTensorType type) {
    Value value = use.get();
    // An output may be in host memory, which no kernel should read.
    bool isInPlace = isa<JoinOp>(use.getOwner()) ||
                     (value.hasOneUse() && isa_and_nonnull<GroupOp, JoinOp>(value.getDefiningOp()));
    if (type.getNumElements() == 0 || (isInPlace && value.getType() == type))
      return success();
    builder.setInsertionPoint(use.getOwner());
    GroupOp copy = createCopy(builder, value);
    copy.getResult().setType(type);
    use.set(copy);
    return selector.choose(copy);
  }

  LogicalResult assign(GroupOp group) {
    auto launch = launchOf(group, group.getChoiceAttr(), group.getType(), selector.profile);
    if (failed(launch))
      return failure();
    for (auto [operand, layout] : launch->first.layouts) {
      // Hooks can read any layout, but a shader that locates its weights itself cannot.
      bool isFixed = llvm::any_of(launch->first.hooks, [&](const Hook &hook) {
        return hook.kind == Hook::Kind::Locate && hook.value == operand;
      });
      LayoutAttr shared = sharedLayout(operand, layout);
      packConstants(group, operand, isFixed ? layout : shared);
    }

    // The places that a thread stores together. A kernel without stages follows any layout.
    std::vector<Element> lanes;
    for (const Hook &hook : launch->first.hooks)
      if (hook.kind == Hook::Kind::Store)
        for (const Element &lane : hook.lanes)
          lanes.push_back(destinationOf(hook.value, yieldedBy(group.getBody().front()), lane));

    for (OpOperand &use : group->getUses()) {
      RankedTensorType type = typeNeededBy(use);
      if (type && (isa<JoinOp>(use.getOwner()) || group->hasOneUse()) &&
          (lanes.empty() || Layout(type).ownsWords(lanes))) {
        group.getResult().setType(type);
        return success();
      }
    }
    RankedTensorType type = tensorType(group);
    bool isNarrow = storageBits(type.getElementType()) < 32;
    RankedTensorType wide = !isNarrow ? type
                            : isa<FloatType>(type.getElementType())
                                ? type.clone(builder.getF32Type())
                                : type.clone(builder.getI32Type());
    if (!type.getElementType().isF16())
      type = wide;
    type = lanes.empty() ? typeForMap(group, type) : typeForLanes(lanes, type);
    group.getResult().setType(lanes.empty() || Layout(type).ownsWords(lanes) ? type : wide);
    return success();
  }

  /// `type` in blocks along `axis`, unless they would be mostly padding or change nothing.
  RankedTensorType blockedAlong(RankedTensorType type, int64_t axis) const {
    int64_t size = type.getDimSize(axis);
    int64_t block = channelBlock(type.getElementType(), selector.profile);
    if (size <= 4)
      block = std::min<int64_t>(block, 4);
    bool isInnermost = ShapedType::getNumElements(type.getShape().drop_front(axis + 1)) == 1;
    bool isMoot = size < 3 || block == 1 || (isInnermost && size % block == 0);
    return isMoot ? type : Layout::blocked(type, axis, block);
  }

  RankedTensorType typeForLanes(ArrayRef<Element> lanes, RankedTensorType type) const {
    for (int64_t axis : axesOf(type))
      if (Layout(blockedAlong(type, axis)).storeWidth(lanes) >= 4)
        return blockedAlong(type, axis);
    return type;
  }

  /// Suits a convolution that reads the result, or else follows an input.
  RankedTensorType typeForMap(GroupOp group, RankedTensorType type) const {
    for (OpOperand &use : group->getUses())
      if (auto reader = dyn_cast<GroupOp>(use.getOwner()))
        for (Operation *user : reader.getBody().getArgument(use.getOperandNumber()).getUsers())
          if (isa<graph::ConvOp, graph::PoolOp, WinogradInputOp>(user))
            return blockedAlong(type, 1);
    for (Value input : group.getInputs())
      if (auto axis = Layout(tensorType(input)).blockedAxis())
        if (rankOf(input) == type.getRank())
          return blockedAlong(type, *axis);
    return type;
  }

  /// The first layout that any variant wished for these weights. Their node and type tell them
  /// apart well enough, as a mix-up only costs speed.
  LayoutAttr sharedLayout(Value weights, LayoutAttr wish) const {
    if (!selector.sharedLayouts)
      return wish;
    std::string key;
    llvm::raw_string_ostream(key) << weights.user_begin()->getLoc() << weights.getType();
    auto &[order, blocks] =
        selector.sharedLayouts->try_emplace(key, wish.getOrder(), wish.getBlocks()).first->second;
    return LayoutAttr::get(wish.getContext(), order, blocks);
  }

  /// Asks for `layout` of the constants behind `value`, looking through any dequantisation.
  void packConstants(GroupOp group, Value value, LayoutAttr layout) {
    if (auto elementwise = value.getDefiningOp<graph::ElementwiseOp>())
      for (Value input : elementwise.getInputs())
        if (shapeOf(input) == shapeOf(value) && isa<BlockArgument>(input))
          packConstants(group, input, layout);
    auto argument = dyn_cast<BlockArgument>(value);
    if (!argument)
      return;
    OpOperand &use = group->getOpOperand(argument.getArgNumber());
    if (!isa_and_nonnull<graph::ConstantOp, WinogradWeightsOp>(use.get().getDefiningOp()))
      return;
    Value &pack = packs[{use.get(), layout}];
    builder.setInsertionPoint(group);
    if (!pack)
      pack = builder.create<PackOp>(group.getLoc(), tensorType(use.get()).cloneWithEncoding(layout),
                                    use.get());
    use.set(pack);
  }

  func::FuncOp function;
  Selector &selector;
  OpBuilder builder;
  DenseMap<std::pair<Value, Attribute>, Value> packs;
};

} // namespace

LogicalResult assignLayouts(func::FuncOp function, Selector &selector) {
  return LayoutAssigner(function, selector).run();
}

} // namespace nnc::kernel
