// Branches, loops and sequences. None survives the import: loops unroll, and a sequence is a list
// of tensors that only the importer sees.
#include "compiler/onnx/operators/Shared.h"

namespace nnc::importer {
namespace {

std::optional<bool> knownFlag(Node &node, Value flag) {
  std::optional<HostTensor> data = node.tryEvaluate(flag);
  return data ? std::optional(data->toIntegers()[0] != 0) : std::nullopt;
}

/// Chooses between two sets of results at run time.
Items choose(Node &node, Value condition, const Items &whenTrue, const Items &whenFalse) {
  node.require(whenTrue.size() == whenFalse.size(),
               "the branches differ in their number of outputs");
  Items results;
  for (auto [first, second] : llvm::zip_equal(whenTrue, whenFalse)) {
    if (!first.tensor || !second.tensor || first.tensor.getType() != second.tensor.getType())
      node.failAsUnknown(condition, "the condition");
    results.push_back(where(node, condition, first.tensor, second.tensor));
  }
  return results;
}

Items branch(Node &node) {
  Value condition = node.scalarInput(0);
  if (std::optional<bool> taken = knownFlag(node, condition))
    return node.runGraph(*taken ? "then_branch" : "else_branch", {});
  Items whenTrue, whenFalse;
  try {
    whenTrue = node.runGraph("then_branch", {});
    whenFalse = node.runGraph("else_branch", {});
  } catch (const Rejected &) {
    // The branch that failed may be one that these shapes never take.
    node.failAsUnknown(condition, "a branch does not compile, so the condition");
  }
  return choose(node, condition, whenTrue, whenFalse);
}

/// What the steps of a Loop or Scan give, apart from their state.
class Collected {
public:
  Collected(Node &node, int64_t count) : node(node) {
    node.require(count >= 0, "the node has fewer outputs than it has states");
    lists.resize(count);
  }

  /// Takes its share from the end of a step's results, which leaves the `rest`.
  void take(Items &results, size_t rest) {
    node.require(results.size() >= rest + lists.size(), "the body has too few outputs");
    for (auto [list, item] : llvm::zip(lists, llvm::drop_begin(results, rest))) {
      node.require(item.tensor != nullptr, "each step must give a tensor");
      list.push_back(item.tensor);
    }
    results.resize(rest);
  }

  std::vector<Values> lists;

private:
  Node &node;
};

Items loopNode(Node &node) {
  Items state(node.items().begin() + std::min<int64_t>(2, node.numInputs()), node.items().end());
  Collected collected(node, node.numOutputs() - std::ssize(state));
  Value running = node.has(1) ? node.scalarInput(1) : node.fill(1, {}, node.boolean);
  int64_t trips = node.has(0) ? node.knownInt(0) : std::numeric_limits<int64_t>::max();
  auto runBody = [&](int64_t trip) {
    Items arguments = {node.integers(trip, {}, node.i64), node.fill(1, {}, node.boolean)};
    llvm::append_range(arguments, state);
    Items results = node.runGraph("body", arguments);
    collected.take(results, 1 + state.size());
    node.require(results[0].tensor && sizeOf(results[0].tensor) == 1,
                 "the body's first output must be one boolean");
    return results;
  };

  int64_t trip = 0;
  for (; trip < trips; ++trip) {
    std::optional<bool> known = knownFlag(node, running);
    if (known == false)
      break;
    // A loop that may stop early runs to its count, and keeps the state that it stopped with.
    if (!known && (trips > kMaxSteps || !collected.lists.empty()))
      node.failAsUnknown(running, "the loop's condition");
    node.require(trip < kMaxSteps, "the loop runs for over " + Twine(kMaxSteps) + " steps");
    node.unroll(1);
    Items next = runBody(trip);
    Value proceed = node.convert(node.reshape(next[0].tensor, {}), node.boolean);
    next.erase(next.begin());
    state = known ? next : choose(node, running, next, state);
    if (node.has(1))
      running = known ? proceed : node.map({running, proceed}, std::bit_and());
  }
  // Even without a step, the body says what shape the empty results have.
  if (trip == 0 && !collected.lists.empty())
    runBody(0);
  for (const Values &list : collected.lists)
    state.push_back(node.sliceAxis(node.stack(list, 0), 0, 0, trip));
  return state;
}

/// Scan as it is from opset 9 on.
Values scanOnce(Node &node, ArrayRef<Value> inputs) {
  int64_t count = node.getInt("num_scan_inputs");
  node.require(count > 0 && count <= std::ssize(inputs), "'num_scan_inputs' is out of range");
  auto entry = [&](StringRef name, size_t index) {
    Shape list = node.getInts(name);
    return index < list.size() ? list[index] : 0;
  };
  ArrayRef<Value> scanned = inputs.take_back(count);
  Shape axes;
  for (auto [index, value] : llvm::enumerate(scanned))
    axes.push_back(node.axis(entry("scan_input_axes", index), rankOf(value)));
  int64_t steps = node.checkedSize(shapeOf(scanned[0])[axes[0]], "the length of the scan");
  node.unroll(steps);

  Items state(inputs.begin(), scanned.begin());
  size_t states = state.size();
  Collected collected(node, node.numOutputs() - std::ssize(state));
  for (int64_t step = 0; step < steps; ++step) {
    for (auto [index, value] : llvm::enumerate(scanned)) {
      node.require(shapeOf(value)[axes[index]] == steps, "the scanned inputs differ in length");
      bool backward = entry(node.opset() < 9 ? "directions" : "scan_input_directions", index);
      state.push_back(node.pick(value, axes[index], backward ? steps - 1 - step : step));
    }
    state = node.runGraph("body", state);
    collected.take(state, states);
  }
  Values results;
  for (const Item &item : state)
    results.push_back(item.tensor);
  for (auto [index, list] : llvm::enumerate(collected.lists)) {
    if (entry("scan_output_directions", index))
      std::reverse(list.begin(), list.end());
    results.push_back(
        node.stack(list, node.axis(entry("scan_output_axes", index), rankOf(list[0]) + 1)));
  }
  return results;
}

Items scan(Node &node) {
  if (node.opset() >= 9)
    return scanOnce(node, node.inputs());
  node.require(!node.has(0), "Scan with 'sequence_lens' is not supported");
  int64_t batch = node.checkedSize(shapeOf(node.inputOfRankAtLeast(1, 1))[0], "the batch");
  node.unroll(batch);
  Collected collected(node, node.numOutputs());
  for (int64_t sample = 0; sample < batch; ++sample) {
    Values inputs;
    for (int64_t index = 1; index < node.numInputs(); ++index)
      inputs.push_back(node.pick(node.inputOfRankAtLeast(index, 1), 0, sample));
    Items results = scanOnce(node, inputs);
    collected.take(results, 0);
  }
  return llvm::map_to_vector(collected.lists,
                             [&](const Values &list) { return node.stack(list, 0); });
}

Items asSequence(Values tensors) { return {Item(std::move(tensors))}; }

/// The position that input `index` gives in the sequence, or `fallback` from its end.
int64_t positionIn(Node &node, int64_t index, int64_t fallback) {
  int64_t size = std::ssize(node.sequence(0));
  int64_t position = node.has(index) ? node.knownInt(index) : size + fallback;
  node.require(position >= -size && position <= size + fallback,
               "position " + Twine(position) + " is outside a sequence of " + Twine(size));
  return position < 0 ? position + size : position;
}

Items sequenceInsert(Node &node) {
  Values tensors = node.sequence(0);
  tensors.insert(tensors.begin() + positionIn(node, 2, 0), node.input(1));
  return asSequence(tensors);
}

Items sequenceErase(Node &node) {
  Values tensors = node.sequence(0);
  tensors.erase(tensors.begin() + positionIn(node, 1, -1));
  return asSequence(tensors);
}

Items splitToSequence(Node &node) {
  Value x = node.input(0);
  int64_t axis = node.axis(node.getInt("axis"), rankOf(x));
  Shape sizes;
  if (node.has(1) && rankOf(node.input(1)) > 0) {
    sizes = node.knownInts(1);
    node.unroll(std::ssize(sizes));
  } else {
    int64_t each = node.has(1) ? node.checkedSize(node.knownInt(1), "the size of a part") : 1;
    node.unroll(shapeOf(x)[axis] / each);
    for (int64_t rest = shapeOf(x)[axis]; rest > 0; rest -= each)
      sizes.push_back(std::min(rest, each));
  }
  Values parts = split(node, x, axis, sizes);
  if (!node.has(1) && !node.getFlag("keepdims"))
    for (Value &part : parts)
      part = node.pick(part, axis, 0);
  return asSequence(parts);
}

Items concatFromSequence(Node &node) {
  const Values &parts = node.sequence(0);
  node.require(!parts.empty(), "the sequence is empty");
  bool stacks = node.getFlag("new_axis");
  int64_t axis = node.axis(node.getInt("axis"), rankOf(parts[0]) + stacks);
  return stacks ? node.stack(parts, axis) : node.concat(parts, axis);
}

} // namespace

Operators controlFlowOperators() {
  return {
      {"ConcatFromSequence", concatFromSequence},
      {"If", branch, "on a run-time condition, both branches run and must give equal shapes"},
      {"Loop", loopNode,
       "unrolled; may stop on a run-time condition if it has a count and no scan outputs; without "
       "the input `cond` it ignores the body's condition, as ONNX specifies and ONNX Runtime does "
       "not"},
      {"Optional", [](Node &n) { return n.items(); }, "must hold a value"},
      {"OptionalGetElement", [](Node &n) { return n.items(); }},
      {"OptionalHasElement", [](Node &n) { return n.fill(n.has(0), {}, n.boolean); }},
      {"Scan", scan, "unrolled; without the `sequence_lens` of opset 8"},
      {"SequenceAt", [](Node &n) { return n.sequence(0)[positionIn(n, 1, -1)]; }},
      {"SequenceConstruct", [](Node &n) { return asSequence(n.inputs()); }},
      {"SequenceEmpty", [](Node &) { return asSequence({}); }},
      {"SequenceErase", sequenceErase},
      {"SequenceInsert", sequenceInsert},
      {"SequenceLength", [](Node &n) { return n.integers(std::ssize(n.sequence(0)), {}, n.i64); }},
      {"SplitToSequence", splitToSequence},
  };
}

} // namespace nnc::importer
