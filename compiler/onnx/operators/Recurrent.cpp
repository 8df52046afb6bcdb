// RNN, GRU and LSTM, unrolled. The input's share of every step is one product before the first.
#include "compiler/onnx/operators/Activations.h"
#include "compiler/onnx/operators/Shared.h"

namespace nnc::importer {
namespace {

enum Input : uint8_t { X, Weights, Recurrence, Bias, Lengths, FirstState, Peepholes = 7 };

/// The activations of all directions, with the parameters that the node lists handed out in order.
std::vector<Activation> activationsOf(Node &node, ArrayRef<StringRef> defaults,
                                      int64_t directions) {
  SmallVector<StringRef> names = node.getStrings("activations");
  if (names.empty())
    for (int64_t direction = 0; direction < directions; ++direction)
      llvm::append_range(names, defaults);
  node.require(names.size() >= defaults.size() * directions, "too few activations are listed");
  std::vector<double> alphas = node.getFloats("activation_alpha");
  std::vector<double> betas = node.getFloats("activation_beta");
  auto take = [](std::optional<double> &parameter, std::vector<double> &given) {
    if (parameter && !given.empty()) {
      parameter = given.front();
      given.erase(given.begin());
    }
  };
  std::vector<Activation> activations;
  for (StringRef name : names) {
    activations.push_back(findActivation(node, name));
    take(activations.back().alpha, alphas);
    take(activations.back().beta, betas);
  }
  return activations;
}

/// One direction of a layer.
struct Cell {
  Scalar activate(size_t which, Scalar x, bool clipped = true) const {
    if (clipped && node.hasAttribute("clip"))
      x = clamp(x, -node.getFloat("clip"), node.getFloat("clip"));
    const Activation &activation = activations[which];
    return activation.apply(x, activation.alpha.value_or(0), activation.beta.value_or(0));
  }
  /// `count` gates' part of `value`, from gate `first` on.
  Value gates(Value value, int64_t first, int64_t count = 1, int64_t axis = 1) const {
    return node.sliceAxis(value, axis, first * size, count * size);
  }

  Node &node;
  int64_t size;
  ArrayRef<Activation> activations;
  /// Split where the gates need separate products. `peepholes` may be null.
  Value recurrence, lastRecurrence, lastBias, peepholes;
  bool isLastStep = false;
};

/// The next hidden state, and cell state if there is one, from the projected input.
using Step = Values (*)(const Cell &, Value input, const Values &state);

Values rnnStep(const Cell &cell, Value input, const Values &state) {
  Node &node = cell.node;
  Value total = node.add(node.matmul(state[0], cell.recurrence, true), input);
  return {node.map({total}, [&](Scalar x) { return cell.activate(0, x); })};
}

Values gruStep(const Cell &cell, Value input, const Values &state) {
  Node &node = cell.node;
  Value carried = node.matmul(state[0], cell.recurrence, true);
  Value open = node.map({cell.gates(input, 0, 2), cell.gates(carried, 0, 2)},
                        [&](Scalar a, Scalar b) { return cell.activate(0, a + b); });
  Value reset = cell.gates(open, 1);
  Value memory = cell.lastRecurrence
                     ? node.matmul(node.multiply(reset, state[0]), cell.lastRecurrence, true)
                     : node.multiply(reset, node.add(cell.gates(carried, 2), cell.lastBias));
  return {node.map({cell.gates(open, 0), cell.gates(input, 2), memory, state[0]},
                   [&](Scalar update, Scalar x, Scalar m, Scalar h) {
                     return (1 - update) * cell.activate(1, x + m) + update * h;
                   })};
}

/// The four gates of each unit lie side by side, so that the product's kernel can finish the step.
Values lstmStep(const Cell &cell, Value input, const Values &state) {
  Node &node = cell.node;
  Shape shape(shapeOf(state[0])), lanes = spliced(shape, 2, 0, 4);
  Value total = node.reshape(node.add(node.matmul(state[0], cell.recurrence, true), input), lanes);
  auto advance = [&](Indices at) {
    auto gate = [&](int64_t number) { return read(total, {at[0], at[1], number}); };
    auto open = [&](int64_t number, Scalar memory) {
      Scalar x = gate(number);
      if (cell.peepholes)
        x = x + memory * read(cell.peepholes, at[1] + number * cell.size);
      return cell.activate(0, x);
    };
    Scalar old = read(state[1], at.take_front(2)), admit = open(0, old);
    Scalar keep = node.getFlag("input_forget") ? 1 - admit : open(2, old);
    Scalar memory = keep * old + admit * cell.activate(1, gate(3));
    return std::pair(open(1, memory) * cell.activate(2, memory, /*clipped=*/false), memory);
  };
  Type type = elementTypeOf(total);
  // The last two states stay apart, or a reader in fp16 would put every step's memory in fp16.
  if (cell.isLastStep)
    return {node.generate(shape, type, [&](Indices at) { return advance(at).first; }),
            node.generate(shape, type, [&](Indices at) { return advance(at).second; })};
  Value both = node.generate(lanes, type, [&](Indices at) {
    auto [hidden, memory] = advance(at);
    return select(at[2] == 0, hidden, memory);
  });
  return {node.pick(both, 2, 0), node.pick(both, 2, 1)};
}

struct Kind {
  int64_t gates;
  int64_t states;
  SmallVector<StringRef> activations;
  Step step;
};

class Layer {
public:
  Layer(Node &node, const Kind &kind)
      : node(node), kind(kind), batchFirst(node.getFlag("layout")),
        direction(node.getChoice("direction", {"forward", "reverse", "bidirectional"})),
        directions(direction == "bidirectional" ? 2 : 1), x(timeFirst(node.input(X, 3))),
        steps(node.checkedSize(shapeOf(x)[0], "the sequence's length")), batch(shapeOf(x)[1]),
        size(shapeOf(node.input(Recurrence, 3))[2]),
        activations(activationsOf(node, kind.activations, directions)) {}

  Items build() {
    node.unroll(steps);
    if (node.has(Lengths))
      lengths = node.map({shaped(Lengths, {batch})},
                         [&](Scalar length) { return checkedIndex(length, steps + 1); });
    if (std::optional<HostTensor> known = lengths ? node.tryEvaluate(lengths) : std::nullopt)
      if (llvm::count(known->toIntegers(), steps) == batch)
        lengths = nullptr;

    std::vector<Values> outputs(1 + kind.states);
    for (int64_t number = 0; number < directions; ++number)
      for (auto [output, value] : llvm::zip_equal(outputs, run(number)))
        output.push_back(value);
    Value sequence = node.stack(outputs[0], 1);
    Items results = batchFirst ? node.transpose(sequence, {2, 0, 1, 3}) : sequence;
    for (const Values &last : llvm::drop_begin(outputs))
      results.push_back(timeFirst(node.stack(last, 0)));
    return results;
  }

private:
  Value timeFirst(Value value) { return batchFirst ? swapAxes(node, value, 0, 1) : value; }

  Value shaped(int64_t index, Ints shape) {
    Value value = node.input(index);
    node.require(shapeOf(value) == shape, "input " + Twine(index) + " has the shape " +
                                              describe(shapeOf(value)) + ", but needs " +
                                              describe(shape));
    return value;
  }

  /// One direction's part of an input.
  Value part(int64_t index, int64_t number, Ints shape) {
    return node.pick(shaped(index, spliced(shape, 0, 0, directions)), 0, number);
  }

  /// Weights or biases, with their rows in the order that the step wants.
  Value inStepOrder(Value rows) {
    if (kind.step != lstmStep)
      return rows;
    Value gates = node.reshape(rows, spliced(shapeOf(rows), 0, 1, {kind.gates, size}));
    return node.reshape(swapAxes(node, gates, 0, 1), shapeOf(rows));
  }

  Values firstState(int64_t number) {
    Values state;
    for (int64_t index = FirstState; index < FirstState + kind.states; ++index)
      if (!node.has(index))
        state.push_back(node.fill(0, {batch, size}, elementTypeOf(x)));
      else if (batchFirst)
        state.push_back(node.pick(shaped(index, {batch, directions, size}), 1, number));
      else
        state.push_back(part(index, number, {batch, size}));
    return state;
  }

  /// Returns the bias for the projected input, which takes all that need not wait for a gate.
  Value prepare(Cell &cell, int64_t number) {
    int64_t width = kind.gates * size;
    Value biases = node.has(Bias) ? part(Bias, number, {2 * width})
                                  : node.fill(0, {2 * width}, elementTypeOf(x));
    Value carried = node.sliceAxis(biases, 0, width, width);
    cell.recurrence = inStepOrder(part(Recurrence, number, {width, size}));
    if (node.has(Peepholes))
      cell.peepholes = part(Peepholes, number, {3 * size});
    if (node.getFlag("linear_before_reset")) {
      cell.lastBias = cell.gates(carried, 2, 1, 0);
      carried = node.pad(cell.gates(carried, 0, 2, 0), nullptr, PadMode::Constant, {0}, {size});
    } else if (kind.step == gruStep) {
      cell.lastRecurrence = cell.gates(cell.recurrence, 2, 1, 0);
      cell.recurrence = cell.gates(cell.recurrence, 0, 2, 0);
    }
    return inStepOrder(node.add(node.sliceAxis(biases, 0, 0, width), carried));
  }

  /// One direction's outputs at every step, then its last state.
  Values run(int64_t number) {
    size_t count = kind.activations.size();
    Cell cell{node, size, ArrayRef(activations).slice(number * count, count), {}, {}, {}, {}};
    Value bias = prepare(cell, number);
    Value weights = inStepOrder(part(Weights, number, {kind.gates * size, shapeOf(x)[2]}));
    Value rows = node.reshape(x, {steps * batch, shapeOf(x)[2]});
    Value projected = node.add(node.matmul(rows, weights, /*transposeRhs=*/true), bias);

    bool backward = direction == "reverse" || number == 1;
    Value zero = node.fill(0, {}, elementTypeOf(x));
    Values state = firstState(number);
    Values outputs(steps);
    for (int64_t step = 0; step < steps; ++step) {
      int64_t time = backward ? steps - 1 - step : step;
      cell.isLastStep = step + 1 == steps;
      Values next = kind.step(cell, node.sliceAxis(projected, 0, time * batch, batch), state);
      outputs[time] = next[0];
      if (lengths) {
        // Past its end, a sequence keeps its state and gives zeros.
        Value live = node.map({node.alignAt(lengths, 0, 2)}, node.boolean,
                              [&](Scalar length) { return time < length; });
        outputs[time] = where(node, live, next[0], zero);
        for (auto [after, before] : llvm::zip_equal(next, state))
          after = where(node, live, after, before);
      }
      state = next;
    }
    state.insert(state.begin(), node.stack(outputs, 0));
    return state;
  }

  Node &node;
  const Kind &kind;
  bool batchFirst;
  StringRef direction;
  int64_t directions;
  Value x;
  int64_t steps, batch, size;
  std::vector<Activation> activations;
  Value lengths;
};

Lowering layer(Kind kind) {
  return [kind = std::move(kind)](Node &node) { return Layer(node, kind).build(); };
}

} // namespace

Operators recurrentOperators() {
  return {
      {"GRU", layer({3, 1, {"Sigmoid", "Tanh"}, gruStep})},
      {"LSTM", layer({4, 2, {"Sigmoid", "Tanh", "Tanh"}, lstmStep})},
      {"RNN", layer({1, 1, {"Tanh"}, rnnStep})},
  };
}

} // namespace nnc::importer
