#include "passes/graph/precision/Exposure.h"

#include "dialects/graph/Parts.h"
#include "passes/graph/Magnitudes.h"
#include "passes/graph/Term.h"

using namespace mlir;
using namespace mlir::arith;

namespace nnc::graph {
namespace {

/// A constant factor within these bounds leaves a tensor at a like size, as most BatchNorms do.
constexpr double kSmallestFactor = 1.0 / 64, kLargestFactor = 1024;
/// A larger constant term may cancel an offset that would take all of fp16's digits.
constexpr double kLargestTerm = 256;

bool isSigmoid(Term term) {
  return llvm::any_of(term.operand<DivFOp>(1).operandOrders<AddFOp>(),
                      [](std::pair<Term, Term> sum) {
                        return sum.first.getNumber() == 1 && sum.second.as<math::ExpOp>();
                      });
}

/// Whether multiplying by `factor` is a way to divide by a statistic.
bool isReciprocal(Term factor, int depth = 2) {
  for (auto [part, other] : factor.operandOrders<MulFOp>())
    if (depth > 0 && isReciprocal(part, depth - 1))
      return true;
  return factor.as<math::RsqrtOp>() || factor.as<math::PowFOp>() ||
         (factor.as<DivFOp>() && !factor.operand<DivFOp>(1).getData() && !isSigmoid(factor));
}

bool hidesSize(MulFOp op) {
  Term lhs(op.getLhs()), rhs(op.getRhs());
  if (lhs == rhs)
    return true;
  // The factors in a `generate` are the weights of an interpolation.
  if (op->getParentOfType<GenerateOp>())
    return false;
  for (Term factor : {lhs, rhs})
    if (std::optional<HostTensor> data = factor.getData()) {
      Magnitudes sizes(*data);
      return sizes.smallest < kSmallestFactor || sizes.largest > kLargestFactor;
    }
  return isReciprocal(lhs) || isReciprocal(rhs);
}

bool hasLargeTerm(Operation *sum) {
  return llvm::any_of(sum->getOperands(), [](Value operand) {
    std::optional<HostTensor> data = Term(operand).getData();
    return data && Magnitudes(*data).largest > kLargestTerm;
  });
}

Exposure exposureThrough(Operation *scalar) {
  if (isa<AddFOp, SubFOp>(scalar))
    return hasLargeTerm(scalar) ? Exposure::None : Exposure::Full;
  if (isa<NegFOp, math::AbsFOp>(scalar))
    return Exposure::Full;
  if (auto product = dyn_cast<MulFOp>(scalar))
    return hidesSize(product) ? Exposure::None : Exposure::Partial;
  bool chooses = isa<MaximumFOp, MinimumFOp, SelectOp, scf::ForOp>(scalar);
  return chooses ? Exposure::Partial : Exposure::None;
}

/// The scalars that `value` is computed from directly. A loop counts as one op.
SmallVector<Value> sourcesOf(Value value) {
  Operation *op = value.getDefiningOp();
  auto loop = dyn_cast<scf::ForOp>(op ? op : value.getParentBlock()->getParentOp());
  if (loop)
    return llvm::to_vector(
        llvm::concat<Value>(ValueRange(loop->getOperands()), ValueRange(loop.getYieldedValues())));
  return op ? SmallVector<Value>(op->getOperands()) : SmallVector<Value>();
}

SmallVector<Exposure> findBodyExposures(Operation *op) {
  SmallVector<Exposure> result(op->getNumOperands(), Exposure::None);
  DenseMap<Value, Exposure> known;
  SmallVector<std::pair<Value, Exposure>> pending{{yieldedBy(op), Exposure::Full}};
  while (!pending.empty()) {
    auto [value, exposure] = pending.pop_back_val();
    if (!isa<FloatType>(value.getType()) || exposure <= known[value])
      continue;
    known[value] = exposure;
    Operation *scalar = value.getDefiningOp();
    if (auto read = dyn_cast_if_present<ReadOp>(scalar))
      result[read.getInput()] = Exposure::Partial;
    else if (scalar)
      for (Value source : sourcesOf(value))
        pending.emplace_back(source, std::min(exposure, exposureThrough(scalar)));
    else if (value.getParentBlock()->getParentOp() == op)
      result[cast<BlockArgument>(value).getArgNumber()] = exposure;
  }
  return result;
}

} // namespace

SmallVector<Exposure> findExposures(Operation *op) {
  if (isa<ElementwiseOp, GenerateOp>(op))
    return findBodyExposures(op);
  Exposure exposure = TypeSwitch<Operation *, Exposure>(op)
                          .Case<ReshapeOp, TransposeOp, BroadcastOp, ConcatOp, PadOp>(
                              [](auto) { return Exposure::Full; })
                          .Case([](SliceOp) { return Exposure::Partial; })
                          .Case<PoolOp, ReduceOp>([](auto combining) {
                            Combiner kind = combining.getKind();
                            bool keepsSize = kind == Combiner::Max || kind == Combiner::Mean;
                            return keepsSize ? Exposure::Partial : Exposure::None;
                          })
                          .Default(Exposure::None);
  return SmallVector<Exposure>(op->getNumOperands(), exposure);
}

bool isCoordinate(GenerateOp op, unsigned input) {
  SetVector<Value> sources;
  op.walk([&](ReadOp read) { sources.insert_range(read.getIndices()); });
  for (size_t next = 0; next < sources.size(); ++next) {
    auto read = sources[next].getDefiningOp<ReadOp>();
    if (read && read.getInput() == input)
      return true;
    sources.insert_range(sourcesOf(sources[next]));
  }
  return false;
}

bool isGatheredFrom(GenerateOp op, unsigned input) {
  auto read = yieldedBy(op).getDefiningOp<ReadOp>();
  return read && read.getInput() == input;
}

} // namespace nnc::graph
