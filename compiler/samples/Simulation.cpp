// Rounding errors are nearly independent, so their squares add. Going forward, each op measures how
// much of its error is its own and how much comes through each operand. Going back, the outputs'
// errors are divided in those proportions.
#include "compiler/samples/Simulation.h"

#include "compiler/verify/Difference.h"
#include "passes/graph/Magnitudes.h"

using namespace mlir;

namespace nnc {
namespace {

/// An op with more inexact operands, such as a long concatenation, is not run again for each.
constexpr size_t kMostProbedOperands = 4;

/// A NaN or an infinity that should not be there outweighs all else.
double squaredDistance(const HostTensor &actual, const HostTensor &exact) {
  double sum = 0;
  for (auto [a, b] : llvm::zip_equal(actual.toFloats(), exact.toFloats()))
    if (a != b && !(std::isnan(a) && std::isnan(b)))
      sum += std::isfinite(a - b) ? (a - b) * (a - b) : 1e100;
  return sum;
}

/// Vulkan lets a GPU flush subnormals to zero, so a tensor that relies on them loses them.
HostTensor roundToHalf(const HostTensor &tensor) {
  graph::Magnitudes sizes(tensor);
  if (sizes.largest > graph::kLargestHalf)
    return tensor;
  Type element = tensor.getType().getElementType();
  HostTensor result = tensor.convert(Float16Type::get(element.getContext())).convert(element);
  if (!sizes.fitHalf()) {
    std::vector<double> values = result.toFloats();
    for (double &value : values)
      value = std::abs(value) < graph::kSmallestNormalHalf ? 0 : value;
    result.write(0, values);
  }
  return result;
}

/// The float outputs, and the last floats before the others: a label or a pixel has no digits to
/// lose, and some always tip over.
DenseSet<Value> findJudgedTensors(func::FuncOp function) {
  SetVector<Value> reached(llvm::from_range, function.front().getTerminator()->getOperands());
  DenseSet<Value> judged;
  for (size_t next = 0; next < reached.size(); ++next)
    if (isa<FloatType>(elementTypeOf(reached[next])))
      judged.insert(reached[next]);
    else if (Operation *source = reached[next].getDefiningOp())
      reached.insert_range(source->getOperands());
  return judged;
}

class Simulator {
public:
  Simulator(func::FuncOp function, const Roundings &roundings, double limit, bool findsBlame)
      : function(function), roundings(roundings), limit(limit), findsBlame(findsBlame),
        judged(findJudgedTensors(function)) {}

  FailureOr<Simulation> run(ArrayRef<HostTensor> inputs) {
    for (auto [argument, input] : llvm::zip_equal(function.getArguments(), inputs))
      define(argument, input, std::nullopt);
    for (auto op : function.getOps<graph::TensorOp>()) {
      step(op);
      if (hasFailed)
        return failure();
      for (Value operand : op->getOperands())
        if (--tensors.find(operand)->second.usesLeft == 0)
          tensors.erase(operand);
    }
    divideErrors();
    return std::move(result);
  }

private:
  struct Tensor {
    HostTensor exact;
    /// Absent if no rounding has reached it.
    std::optional<HostTensor> rough;
    size_t usesLeft;
  };

  /// The squared errors in an op's result, by where they come from.
  struct Sources {
    Blame blame;
    double own = 0;
    SmallVector<std::pair<Value, double>> operands = {};
  };

  void define(Value value, const HostTensor &exact, const std::optional<HostTensor> &rough) {
    if (elementTypeOf(value).isF32() && !value.getDefiningOp<graph::ConstantOp>())
      result.largest[value] = graph::Magnitudes(exact).largest;
    if (rough && judged.contains(value)) {
      Difference difference = differenceOf(*rough, exact, /*isPicture=*/false);
      double error = difference.wrongElements > 0 ? 1 : std::min(difference.error, 1.0);
      if (error > limit) {
        result.excessiveErrors.push_back(error);
        shares[value] = error * error;
      }
    }
    tensors.try_emplace(value, Tensor{exact, rough, value.getNumUses()});
  }

  /// The op's result if those operands are rough that `isRough` picks, and if it `rounds` them.
  HostTensor evaluate(graph::TensorOp op, function_ref<bool(Value)> isRough, bool rounds) {
    SmallVector<HostTensor> operands;
    for (OpOperand &use : op->getOpOperands()) {
      const Tensor &tensor = tensors.at(use.get());
      const HostTensor &read = tensor.rough && isRough(use.get()) ? *tensor.rough : tensor.exact;
      operands.push_back(rounds && roundings.contains(&use) ? roundToHalf(read) : read);
    }
    HostTensor computed(tensorType(op->getResult(0)));
    hasFailed = hasFailed || failed(op.evaluate(operands, computed));
    return computed;
  }

  static bool all(Value) { return true; }
  static bool none(Value) { return false; }

  void step(graph::TensorOp op) {
    bool rounds =
        llvm::any_of(op->getOpOperands(), [&](OpOperand &use) { return roundings.contains(&use); });
    SetVector<Value> inexact;
    for (Value operand : op->getOperands())
      if (tensors.at(operand).rough)
        inexact.insert(operand);
    HostTensor exact = evaluate(op, none, false);
    if (!rounds && inexact.empty())
      return define(op->getResult(0), exact, std::nullopt);
    if (findsBlame)
      sources.push_back(findSources(op, exact, rounds, inexact.getArrayRef()));
    define(op->getResult(0), exact, evaluate(op, all, true));
  }

  Sources findSources(graph::TensorOp op, const HostTensor &exact, bool rounds,
                      ArrayRef<Value> inexact) {
    Sources found{{op}};
    bool isProbed = inexact.size() <= kMostProbedOperands && inexact.size() + rounds > 1;
    for (Value operand : inexact) {
      const Tensor &tensor = tensors.at(operand);
      auto isThis = [&](Value each) { return each == operand; };
      found.operands.emplace_back(operand, isProbed
                                               ? squaredDistance(evaluate(op, isThis, false), exact)
                                               : squaredDistance(*tensor.rough, tensor.exact));
    }
    if (!rounds)
      return found;
    found.own = squaredDistance(evaluate(op, none, true), exact);
    found.blame.ownError =
        std::sqrt(found.own / static_cast<double>(exact.size())) / graph::Magnitudes(exact).rms;
    for (OpOperand &use : op->getOpOperands())
      if (roundings.contains(&use))
        if (graph::Magnitudes sizes(tensors.at(use.get()).exact);
            sizes.rms < graph::kSmallestNormalHalf)
          found.blame.tinyOperand = std::max(found.blame.tinyOperand, sizes.rms);
    return found;
  }

  void divideErrors() {
    for (Sources &each : llvm::reverse(sources)) {
      double share = shares.lookup(each.blame.op->getResult(0)), total = each.own;
      for (auto [operand, part] : each.operands)
        total += part;
      if (total == 0)
        continue;
      each.blame.share = share * each.own / total;
      for (auto [operand, part] : each.operands)
        shares[operand] += share * part / total;
    }
    for (const Sources &each : sources)
      if (each.blame.share > 0)
        result.blames.push_back(each.blame);
  }

  func::FuncOp function;
  const Roundings &roundings;
  double limit;
  bool findsBlame, hasFailed = false;
  DenseSet<Value> judged;
  DenseMap<Value, Tensor> tensors;
  std::vector<Sources> sources;
  /// How much of the outputs' squared errors passes through each tensor.
  DenseMap<Value, double> shares;
  Simulation result;
};

} // namespace

FailureOr<Simulation> simulate(func::FuncOp function, ArrayRef<HostTensor> inputs,
                               const Roundings &roundings, double limit, bool findsBlame) {
  return Simulator(function, roundings, limit, findsBlame).run(inputs);
}

} // namespace nnc
