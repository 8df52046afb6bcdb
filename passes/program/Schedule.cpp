// Each kernel runs in the step after its last producer, and a barrier separates the steps. So
// branches overlap, and the program has as few barriers as its longest chain allows. Memory is
// reused only across a barrier that is there anyway.
#include "passes/program/Schedule.h"

#include "dialects/kernel/Layout.h"
#include "dialects/program/Program.h"
#include "passes/kernel/KernelPasses.h"
#include "passes/kernel/fuse/Bindings.h"
#include "passes/program/Arena.h"

using namespace mlir;

namespace nnc::program {
namespace {

using kernel::GroupOp;

/// Whole cache lines, even where the device would accept less.
constexpr int64_t kLeastAlignment = 128;

ElementsAttr constantValue(Value value) {
  Operation *op = value.getDefiningOp();
  return isa_and_nonnull<graph::ConstantOp, kernel::PackedOp>(op)
             ? op->getAttrOfType<ElementsAttr>("value")
             : nullptr;
}

class Scheduler {
public:
  Scheduler(func::FuncOp function, kernel::Selector &selector)
      : function(function), selector(selector), profile(selector.profile), builder(function) {}

  LogicalResult run() {
    assignSteps();
    auto names = [&](ArrayAttr attributes, unsigned count) {
      SmallVector<Attribute> all(count, builder.getStringAttr(""));
      for (unsigned i = 0; attributes && i < count; ++i)
        if (Attribute name = cast<DictionaryAttr>(attributes[i]).get(graph::kNameAttribute))
          all[i] = name;
      return builder.getArrayAttr(all);
    };
    auto [arenaBytes, liveBytes] = planArena();
    auto variant = builder.create<VariantOp>(
        function.getLoc(), function.getFunctionType(),
        names(function.getArgAttrsAttr(), function.getNumArguments()),
        names(function.getResAttrsAttr(), function.getNumResults()), arenaBytes, liveBytes);
    builder.createBlock(&variant.getBodyRegion());

    auto ops = llvm::filter_to_vector(llvm::make_pointer_range(function.front()),
                                      llvm::IsaPred<GroupOp, kernel::JoinOp, kernel::BundleOp>);
    std::ranges::stable_sort(ops, {}, [&](Operation *op) { return steps[op]; });
    int64_t step = 1;
    for (Operation *op : ops) {
      auto group = dyn_cast<GroupOp>(op);
      if (!group) {
        bufferOf(op->getResult(0));
        continue;
      }
      if (std::exchange(step, steps[group]) != steps[group])
        builder.create<BarrierOp>(group.getLoc());
      if (failed(dispatch(group)))
        return failure();
    }
    function.erase();
    return success();
  }

private:
  /// Where a tensor is: an allocation of the arena or an output, and an offset into it.
  struct Place {
    size_t allocation;
    int64_t offset;
  };

  void assignSteps() {
    for (Operation &op : function.front()) {
      int64_t step = 0;
      for (Value operand : op.getOperands())
        step = std::max(step, steps.lookup(operand.getDefiningOp()));
      steps[&op] = step + isa<GroupOp>(op);
      // A bundle takes all its memory from when its first part is written, so those wait.
      if (isa<kernel::BundleOp>(op))
        for (Value part : op.getOperands())
          if (part.hasOneUse())
            steps[part.getDefiningOp()] = step;
    }
    for (OpOperand &result : function.front().getTerminator()->getOpOperands())
      outputs[result.get()] = {result.getOperandNumber(), 0};
  }

  /// Adds the operands of a join or bundle to the map that has its result.
  static void placeParts(Operation &op, DenseMap<Value, Place> &known) {
    Place place = known.at(op.getResult(0));
    int64_t joined = 0;
    for (auto [number, part] : llvm::enumerate(op.getOperands())) {
      int64_t offset = isa<kernel::JoinOp>(op) ? joined : offsetOf(op.getResult(number));
      known[part] = {place.allocation, place.offset + offset};
      joined += bytesOf(part.getType());
    }
  }

  /// Returns the arena's size, and the peak of the live tensors.
  std::pair<int64_t, int64_t> planArena() {
    std::vector<Allocation> tensors;
    // The last step in which a tensor is read, itself or as part of a larger one.
    DenseMap<Value, int64_t> lastUses;
    for (Operation &op : llvm::reverse(function.front())) {
      if (!isa<GroupOp, kernel::JoinOp, kernel::BundleOp>(op))
        continue;
      int64_t last = steps[&op], bytes = bytesOf(op.getResultTypes());
      for (Value result : op.getResults())
        last = std::max(last, lastUses.lookup(result));
      for (Value operand : op.getOperands())
        lastUses[operand] = std::max(lastUses[operand], isa<GroupOp>(op) ? steps[&op] : last);
      if (outputs.contains(op.getResult(0))) {
        if (!isa<GroupOp>(op))
          placeParts(op, outputs);
        continue;
      }

      auto [entry, isWhole] = places.try_emplace(op.getResult(0), Place{allocations.size(), 0});
      Place place = entry->second;
      if (isWhole)
        allocations.push_back({bytes, steps[&op], last});
      Allocation &allocation = allocations[place.allocation];
      allocation.first = std::min(allocation.first, steps[&op]);
      allocation.last = std::max(allocation.last, last);
      if (isa<GroupOp>(op))
        tensors.push_back({bytes, steps[&op], last});
      else
        placeParts(op, places);
    }
    return {placeInArena(allocations, std::max(profile.offsetAlignment, kLeastAlignment)),
            peakBytes(tensors)};
  }

  /// The program's value for a tensor that is not a constant.
  Value bufferOf(Value value) {
    if (Value known = buffers.lookup(value))
      return known;
    Operation *op = value.getDefiningOp();
    auto [space, place] = [&]() -> std::pair<Space, int64_t> {
      if (!op)
        return {Space::Input, cast<BlockArgument>(value).getArgNumber()};
      if (isa<graph::SeedOp>(op))
        return {Space::Seed, 0};
      if (outputs.contains(value))
        return {Space::Output, outputs[value].allocation};
      Place place = places[op->getResult(0)];
      return {Space::Arena, allocations[place.allocation].offset + place.offset};
    }();
    SmallVector<Value> tensors = op ? SmallVector<Value>(op->getResults()) : SmallVector{value};
    SmallVector<Value> parts;
    if (isa_and_nonnull<kernel::JoinOp, kernel::BundleOp>(op))
      parts = llvm::map_to_vector(op->getOperands(), [&](Value part) { return bufferOf(part); });
    auto buffer = builder.create<BufferOp>(value.getLoc(), ValueRange(tensors).getTypes(), space,
                                           place, parts, outputs.lookup(value).offset);
    for (auto [tensor, result] : llvm::zip_equal(tensors, buffer.getResults()))
      buffers[tensor] = result;
    return buffers[value];
  }

  /// Points the inputs at `numbers`, which are constants, to one blob.
  void bindConstants(GroupOp group, ArrayRef<size_t> numbers, MutableArrayRef<Value> inputs) {
    SmallVector<Attribute> values;
    SmallVector<Type> types;
    for (size_t number : numbers) {
      values.push_back(constantValue(group.getOperand(number)));
      types.push_back(group.getOperand(number).getType());
    }
    WeightsOp &blob = blobs[{builder.getArrayAttr(values), builder.getTupleType(types)}];
    if (!blob)
      blob = builder.create<WeightsOp>(group.getLoc(), types, builder.getArrayAttr(values));
    for (auto [number, tensor] : llvm::zip_equal(numbers, blob.getResults()))
      inputs[number] = tensor;
  }

  LogicalResult dispatch(GroupOp group) {
    SmallVector<Value> inputs(group.getNumOperands());
    SmallVector<size_t> together;
    for (auto [number, input] : llvm::enumerate(group.getInputs())) {
      if (!constantValue(input))
        inputs[number] = bufferOf(input);
      else if (needsOwnBinding(input))
        bindConstants(group, {number}, inputs);
      else
        together.push_back(number);
    }
    llvm::SmallPtrSet<Operation *, 8> bound;
    for (Value input : inputs)
      if (input)
        bound.insert(input.getDefiningOp());
    // The output and the small constants take one binding each.
    int64_t spare = profile.storageBuffers - bound.size() - 2 - kernel::canFault(group);
    llvm::erase_if(together, [&](size_t number) {
      if (spare <= 0 || !kernel::isTable(group.getBody().getArgument(number)))
        return false;
      --spare;
      bindConstants(group, {number}, inputs);
      return true;
    });
    if (!together.empty())
      bindConstants(group, together, inputs);
    if (!group.getChoiceAttr())
      return group.emitOpError("has no choice of kernel yet");
    auto dispatch =
        builder.create<DispatchOp>(group.getLoc(), bufferOf(group), inputs, group.getChoiceAttr());
    dispatch->setDiscardableAttrs(group->getDiscardableAttrDictionary());
    dispatch.getBody().takeBody(group.getBody());
    return checkLimits(dispatch);
  }

  /// As fusion counted it: before any padding.
  bool needsOwnBinding(Value constant) const {
    return kernel::needsOwnBinding(tensorType(constant).dropEncoding(), profile);
  }

  LogicalResult checkLimits(DispatchOp dispatch) const {
    SmallVector<Operation *> bindings = bindingsOf(dispatch);
    auto count = static_cast<int64_t>(bindings.size()) + kernel::canFault(dispatch);
    auto fail = [&](const Twine &need, int64_t limit) {
      InFlightDiagnostic error = emitError(dispatch.getLoc());
      error << need << ", and the profile '" << profile.name << "' allows " << limit;
      error.attachNote() << "choose a larger profile, such as -device desktop, or compile for a "
                            "smaller input and run it in tiles";
      return error;
    };
    if (count > profile.storageBuffers)
      return fail("its kernel needs " + Twine(count) + " buffers", profile.storageBuffers);
    for (Operation *binding : bindings)
      if (int64_t bytes = bytesOf(binding->getResultTypes()); bytes > profile.bindingRangeBytes) {
        selector.unboundBytes = bytes;
        return fail("a tensor takes " + Twine(bytes) + " bytes", profile.bindingRangeBytes);
      }
    return success();
  }

  func::FuncOp function;
  kernel::Selector &selector;
  const Profile &profile;
  OpBuilder builder;
  DenseMap<Operation *, int64_t> steps;
  DenseMap<Value, Place> outputs;
  std::vector<Allocation> allocations;
  DenseMap<Value, Place> places;
  DenseMap<Value, Value> buffers;
  DenseMap<std::pair<Attribute, Type>, WeightsOp> blobs;
};

} // namespace

LogicalResult schedule(func::FuncOp function, kernel::Selector &selector) {
  return Scheduler(function, selector).run();
}

} // namespace nnc::program
