// Host evaluation of the ops with a scalar body. The body is compiled once to a list of steps, and
// each step then works on a batch of elements.
#include "dialects/graph/Layout.h"
#include "dialects/graph/Parts.h"
#include "dialects/graph/evaluate/ScalarFunctions.h"

#include <cmath>
#include <deque>

using namespace mlir;

namespace nnc::graph {
namespace {

constexpr int64_t kBatch = 256;

/// One scalar value for each element of a batch. Integers are sign-extended from `width` bits.
struct Register {
  Register(Type type, int64_t lanes)
      : width(type.getIntOrFloatBitWidth()), floats(isa<FloatType>(type) ? lanes : 0),
        integers(isa<FloatType>(type) ? 0 : lanes) {}

  bool isFloat() const { return integers.empty(); }
  void setInteger(int64_t lane, int64_t value) {
    integers[lane] = llvm::SignExtend64(value, width);
  }
  void copyLane(int64_t lane, const Register &source, int64_t sourceLane) {
    if (isFloat())
      floats[lane] = source.floats[sourceLane];
    else
      integers[lane] = source.integers[sourceLane];
  }

  void load(int64_t lane, int64_t count, const HostTensor &tensor, int64_t position) {
    if (isFloat())
      return tensor.read(position, MutableArrayRef(floats).slice(lane, count));
    tensor.read(position, MutableArrayRef(integers).slice(lane, count));
    for (int64_t i = lane; i < lane + count; ++i)
      setInteger(i, integers[i]);
  }
  void store(int64_t count, HostTensor &tensor, int64_t position) const {
    if (isFloat())
      tensor.write(position, ArrayRef(floats).take_front(count));
    else
      tensor.write(position, ArrayRef(integers).take_front(count));
  }

  unsigned width;
  std::vector<double> floats;
  std::vector<int64_t> integers;
};

class Interpreter {
public:
  Interpreter(Operation *owner, ArrayRef<HostTensor> inputs, HostTensor &result)
      : body(owner->getRegion(0).front()), inputs(inputs), result(result),
        lanes(std::clamp<int64_t>(result.size(), 1, kBatch)), active(lanes, true) {
    auto isDouble = [](const HostTensor &x) { return x.getType().getElementType().isF64(); };
    keepsDoubles = isDouble(result) || llvm::any_of(inputs, isDouble);
  }

  Register &at(Value value) {
    Register *&entry = registerOf[value];
    if (!entry)
      entry = &registers.emplace_back(value.getType(), lanes);
    return *entry;
  }

  /// Fills the result. `loadArguments` sets the body's arguments for a run of elements.
  LogicalResult run(function_ref<void(int64_t first, int64_t count)> loadArguments) {
    Steps steps = compile(body);
    const Register &value = at(yieldedBy(body));
    for (int64_t first = 0, size = result.size(); first < size && !hasFailed; first += count) {
      count = std::min(lanes, size - first);
      loadArguments(first, count);
      execute(steps);
      value.store(count, result, first);
    }
    return failure(hasFailed);
  }

private:
  using Step = std::function<void()>;
  using Steps = std::vector<Step>;

  static void execute(const Steps &steps) {
    for (const Step &step : steps)
      step();
  }

  template <typename Compute>
  Step perLane(Compute compute) {
    return [this, compute]() mutable {
      for (int64_t lane = 0, end = count; lane < end; ++lane)
        compute(lane);
    };
  }

  Steps compile(Block &block) {
    Steps steps;
    for (Operation &op : block.without_terminator())
      if (Step step = compile(&op))
        steps.push_back(std::move(step));
    return steps;
  }

  Step compile(Operation *op) {
    return TypeSwitch<Operation *, Step>(op)
        .Case<arith::ConstantOp, arith::SelectOp, arith::CmpIOp, arith::CmpFOp, arith::BitcastOp,
              arith::TruncFOp, arith::MulUIExtendedOp, scf::ForOp, ReadOp, CheckedIndexOp>(
            [&](auto typed) { return compileOp(typed); })
        .Case<arith::SIToFPOp, arith::UIToFPOp>([&](auto) { return compileToFloat(op); })
        .Case<arith::FPToSIOp, arith::FPToUIOp>([&](auto) { return compileToInteger(op); })
        .Case<math::IsNaNOp, math::IsInfOp>([&](auto) { return compileTest(op); })
        .Default([&](auto) { return compileFunction(op); });
  }

  /// A float that something is decided from. A tie or a bound that is exact in f32, as the model
  /// and the GPU see it, may be narrowly missed in double.
  double decisive(double value) const { return keepsDoubles ? value : float(value); }

  Step compileFunction(Operation *op) {
    StringRef name = op->getName().getStringRef();
    if (IntegerFunction function = findIntegerFunction(name))
      return compileInteger(op, function, op->getResult(0));
    FloatFunction function = findFloatFunction(name);
    if (!function) {
      emitError(op->getLoc()) << "the host cannot evaluate '" << name << "'";
      hasFailed = true;
      return {};
    }
    double *out = at(op->getResult(0)).floats.data();
    const double *a = at(op->getOperand(0)).floats.data();
    const double *b = at(op->getOperands().back()).floats.data();
    if (isa<math::FloorOp, math::CeilOp, math::RoundEvenOp>(op))
      return perLane([=, this](int64_t i) { out[i] = function(decisive(a[i]), 0); });
    return perLane([=](int64_t i) { out[i] = function(a[i], b[i]); });
  }

  Step compileInteger(Operation *op, IntegerFunction function, Value target) {
    Register &a = at(op->getOperand(0)), &b = at(op->getOperands().back()), &out = at(target);
    return perLane([&, function](int64_t i) {
      out.setInteger(i, function(a.integers[i], b.integers[i], a.width));
    });
  }

  Step compileToFloat(Operation *op) {
    Register &in = at(op->getOperand(0)), &out = at(op->getResult(0));
    return perLane([&, isSigned = isa<arith::SIToFPOp>(op)](int64_t i) {
      int64_t value = in.integers[i];
      out.floats[i] = isSigned ? double(value) : double(zeroExtend(value, in.width));
    });
  }

  Step compileToInteger(Operation *op) {
    Register &in = at(op->getOperand(0)), &out = at(op->getResult(0));
    return perLane([&, isUnsigned = isa<arith::FPToUIOp>(op)](int64_t i) {
      out.setInteger(i, saturateToInteger(decisive(in.floats[i]), out.width, isUnsigned));
    });
  }

  Step compileTest(Operation *op) {
    Register &in = at(op->getOperand(0)), &out = at(op->getResult(0));
    return perLane([&, op](int64_t i) {
      double value = decisive(in.floats[i]);
      out.setInteger(i, isa<math::IsNaNOp>(op) ? std::isnan(value) : std::isinf(value));
    });
  }

  Step compileOp(arith::ConstantOp op) {
    if (auto value = dyn_cast<FloatAttr>(op.getValue()))
      llvm::fill(at(op).floats, value.getValueAsDouble());
    else
      llvm::fill(at(op).integers, cast<IntegerAttr>(op.getValue()).getValue().getSExtValue());
    return {};
  }

  Step compileOp(arith::SelectOp op) {
    Register &condition = at(op.getCondition()), &out = at(op);
    Register &yes = at(op.getTrueValue()), &no = at(op.getFalseValue());
    return perLane([&](int64_t i) { out.copyLane(i, condition.integers[i] ? yes : no, i); });
  }

  Step compileOp(arith::CmpIOp op) {
    Register &a = at(op.getLhs()), &b = at(op.getRhs()), &out = at(op);
    // Sign extension keeps the unsigned order too.
    return perLane([&, predicate = op.getPredicate()](int64_t i) {
      out.setInteger(i, arith::applyCmpPredicate(predicate, APInt(64, a.integers[i]),
                                                 APInt(64, b.integers[i])));
    });
  }

  Step compileOp(arith::CmpFOp op) {
    Register &a = at(op.getLhs()), &b = at(op.getRhs()), &out = at(op);
    auto holds = [&](double x) {
      return arith::applyCmpPredicate(op.getPredicate(), APFloat(x), APFloat(0.0));
    };
    bool less = holds(-1), equal = holds(0), greater = holds(1), unordered = holds(NAN);
    return perLane([&, less, equal, greater, unordered](int64_t i) {
      double x = decisive(a.floats[i]), y = decisive(b.floats[i]);
      out.setInteger(i, x < y ? less : x == y ? equal : x > y ? greater : unordered);
    });
  }

  Step compileOp(arith::MulUIExtendedOp op) {
    Steps halves{
        compileInteger(op, findIntegerFunction(arith::MulIOp::getOperationName()), op.getLow()),
        compileInteger(op, findIntegerFunction(op.getOperationName()), op.getHigh())};
    return [halves] { execute(halves); };
  }

  Step compileOp(arith::BitcastOp op) { return compileThroughMemory(op, op.getIn().getType()); }
  Step compileOp(arith::TruncFOp op) { return compileThroughMemory(op, op.getType()); }

  /// Stores the operand as `stored`, and loads those bytes as the result.
  Step compileThroughMemory(Operation *op, Type stored) {
    Register &in = at(op->getOperand(0)), &out = at(op->getResult(0));
    HostTensor memory(RankedTensorType::get(lanes, stored));
    HostTensor view(RankedTensorType::get(lanes, op->getResult(0).getType()), memory.getBytes());
    return [&, memory, view]() mutable {
      in.store(count, memory, 0);
      out.load(0, count, view, 0);
    };
  }

  Step compileOp(ReadOp op) {
    const HostTensor &input = inputs[op.getInput()];
    Register &out = at(op);
    auto indices = llvm::map_to_vector(op.getIndices(), [&](Value x) { return &at(x); });
    return perLane([&, indices, shape = input.getShape()](int64_t i) {
      int64_t position = 0;
      for (auto [index, size] : llvm::zip(indices, shape)) {
        if (index->integers[i] < 0 || index->integers[i] >= size)
          return;
        position = position * size + index->integers[i];
      }
      out.load(i, 1, input, position);
    });
  }

  Step compileOp(CheckedIndexOp op) {
    Register &in = at(op.getIndex()), &out = at(op);
    return perLane([&, size = int64_t(op.getSize()), location = op.getLoc()](int64_t i) {
      int64_t index = in.integers[i];
      bool valid = index >= -size && index < size;
      out.integers[i] = !valid ? 0 : index < 0 ? index + size : index;
      if (!valid && active[i] && !std::exchange(hasFailed, true))
        emitError(location) << "index " << index << " lies outside an axis of size " << size;
    });
  }

  /// Lanes may differ in their bounds: one that has finished goes along, and keeps its values.
  Step compileOp(scf::ForOp op) {
    auto all = [&](ValueRange values) {
      return llvm::map_to_vector(values, [&](Value value) { return &at(value); });
    };
    Register &lower = at(op.getLowerBound()), &upper = at(op.getUpperBound());
    Register &step = at(op.getStep()), &counter = at(op.getInductionVar());
    return [&, steps = compile(*op.getBody()), initial = all(op.getInitArgs()),
            carried = all(op.getRegionIterArgs()), yielded = all(op.getYieldedValues()),
            results = all(op.getResults())] {
      std::vector<bool> outer = active;
      for (auto [value, first] : llvm::zip(results, initial))
        *value = *first;
      for (int64_t trip = 0;; ++trip) {
        for (int64_t i = 0; i < lanes; ++i) {
          counter.integers[i] = lower.integers[i] + trip * step.integers[i];
          active[i] = i < count && outer[i] && step.integers[i] > 0 &&
                      counter.integers[i] < upper.integers[i];
        }
        if (!llvm::is_contained(active, true))
          break;
        for (auto [argument, value] : llvm::zip(carried, results))
          *argument = *value;
        execute(steps);
        for (auto [value, next] : llvm::zip(results, yielded))
          for (int64_t i = 0; i < count; ++i)
            if (active[i])
              value->copyLane(i, *next, i);
      }
      active = outer;
    };
  }

  Block &body;
  ArrayRef<HostTensor> inputs;
  HostTensor &result;
  /// The size of a register, and how much of it the current batch fills.
  int64_t lanes, count = 0;
  std::vector<bool> active;
  bool keepsDoubles = false, hasFailed = false;
  std::deque<Register> registers;
  DenseMap<Value, Register *> registerOf;
};

/// Loads elements `first` to `first + count` of a collapsed broadcast, a run at a time.
void loadBroadcast(const HostTensor &input, const Layout &layout, int64_t first, int64_t count,
                   Register &target) {
  int64_t row = layout.sizes.back();
  bool repeats = layout.strides.back() == 0;
  for (int64_t lane = 0, length = 0; lane < count; lane += length) {
    length = std::min(count - lane, row - (first + lane) % row);
    target.load(lane, repeats ? 1 : length, input, layout.position(first + lane));
    for (int64_t i = 1; repeats && i < length; ++i)
      target.copyLane(lane + i, target, lane);
  }
}

} // namespace

LogicalResult ElementwiseOp::evaluate(ArrayRef<HostTensor> operands, HostTensor &result) {
  SmallVector<Layout> layouts;
  for (const HostTensor &input : operands)
    collapse(&layouts.emplace_back(Layout::broadcast(input.getShape(), result.getShape())));
  Interpreter interpreter(*this, operands, result);
  return interpreter.run([&](int64_t first, int64_t count) {
    for (auto [input, layout, argument] : llvm::zip(operands, layouts, getBody().getArguments()))
      loadBroadcast(input, layout, first, count, interpreter.at(argument));
  });
}

LogicalResult GenerateOp::evaluate(ArrayRef<HostTensor> operands, HostTensor &result) {
  Interpreter interpreter(*this, operands, result);
  return interpreter.run([&](int64_t first, int64_t count) {
    int64_t pitch = result.size();
    for (auto [size, argument] : llvm::zip(getShape(), getBody().getArguments())) {
      pitch /= size;
      Register &index = interpreter.at(argument);
      for (int64_t lane = 0; lane < count; ++lane)
        index.integers[lane] = (first + lane) / pitch % size;
    }
  });
}

} // namespace nnc::graph
