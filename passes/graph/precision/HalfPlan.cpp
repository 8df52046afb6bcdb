// A tensor that is multiplied in fp16 has to fit fp16 anyway, so storing it so adds no risk. The
// same holds for whatever shows its size in such a tensor, and for no other.
#include "passes/graph/precision/HalfPlan.h"

#include "dialects/graph/Effort.h"
#include "dialects/graph/Evaluate.h"
#include "dialects/graph/Parts.h"
#include "passes/graph/Magnitudes.h"
#include "passes/graph/Term.h"
#include "passes/graph/precision/Exposure.h"

using namespace mlir;

namespace nnc::graph {
namespace {

/// A smaller table is not worth rounding.
constexpr int64_t kSmallestTable = 4096;

/// Visits users before producers.
class HalfPlanner {
public:
  HalfPlanner(func::FuncOp function, const DenseSet<Operation *> &kept,
              const DenseSet<Value> &tooLarge)
      : kept(kept), tooLarge(tooLarge) {
    for (TensorOp op : function.getOps<TensorOp>())
      if (!isa<SeedOp>(op) &&
          llvm::all_of(op->getOperands(), [&](Value x) { return constants.contains(x); }))
        addConstant(op);
    for (Operation &op : llvm::reverse(function.front().without_terminator()))
      visit(&op);
  }

  HalfPlan plan;

private:
  /// What the users of a tensor have found.
  struct Uses {
    bool anyFull = false, anyPartial = false, anyNone = false;
    /// Some user needs fp32. A coordinate also needs it of what it is computed from.
    bool needsFp32 = false, isCoordinate = false;

    void add(Exposure exposure) {
      (exposure == Exposure::Full   ? anyFull
       : exposure == Exposure::None ? anyNone
                                    : anyPartial) = true;
    }
    bool allowHalf() const {
      return !needsFp32 && !isCoordinate && (anyFull || (anyPartial && !anyNone));
    }
  };

  /// What it takes to work out a constant, and how many stored elements it comes from.
  struct Origin {
    double effort = 0, stored = 0;
    bool isAffordable() const { return effort <= kMaxEffort / 4.0 + kMaxEffortPerByte * stored; }
  };

  void addConstant(Operation *op) {
    Origin origin = {effortOf(cast<TensorOp>(op))};
    if (isa<ConstantOp>(op))
      origin.stored = static_cast<double>(sizeOf(op->getResult(0)));
    for (Value operand : op->getOperands()) {
      origin.effort += constants[operand].effort;
      origin.stored += constants[operand].stored;
    }
    constants[op->getResult(0)] = origin;
  }

  bool fitsHalf(Value value) {
    if (!isa<Float32Type, Float16Type>(elementTypeOf(value)))
      return false;
    if (elementTypeOf(value).isF16() || !constants.contains(value))
      return true;
    auto [entry, isNew] = fits.try_emplace(value);
    // One that is too large to look at stays in fp32.
    if (isNew && constants[value].isAffordable())
      if (std::optional<HostTensor> data = evaluateConstant(value))
        entry->second = Magnitudes(*data).fitHalf();
    return entry->second;
  }

  void visit(Operation *op) {
    Value result = op->getResult(0);
    Uses found = uses.lookup(result);
    bool isKept = kept.contains(op);
    bool isHalf = !isKept && found.allowHalf() && fitsHalf(result) && !holdsIntegers(result);
    bool narrows = isHalf && elementTypeOf(result).isF32() && !isReturned(result);
    if (narrows && tooLarge.contains(result)) {
      plan.refusals.emplace_back(*result.user_begin(), result);
      isHalf = false;
    } else if (narrows) {
      plan.tensors.push_back(op);
    }

    if (isa<ConvOp, ConvTransposeOp, MatMulOp>(op))
      return visitProduct(op, !isKept);
    SmallVector<Exposure> exposures(op->getNumOperands(), Exposure::None);
    if (isHalf)
      exposures = findExposures(op);
    auto normalize = dyn_cast<NormalizeOp>(op);
    auto generate = dyn_cast<GenerateOp>(op);
    for (auto [index, operand, exposure] : llvm::enumerate(op->getOperands(), exposures)) {
      Uses &use = uses[operand];
      use.needsFp32 |= isKept || (normalize && isSoftmax(normalize.getKind()));
      use.isCoordinate |= found.isCoordinate || (generate && isCoordinate(generate, index));
      if (!constants.contains(operand))
        use.add(exposure);
      else if (generate && isTable(generate, index))
        use.add(Exposure::Full);
      else
        use.needsFp32 = true;
    }
  }

  void visitProduct(Operation *op, bool mayBeHalf) {
    bool isHalf = mayBeHalf && fitsHalf(op->getOperand(0)) && fitsHalf(op->getOperand(1));
    for (Value operand : op->getOperands())
      if (isHalf && tooLarge.contains(operand)) {
        plan.refusals.emplace_back(op, operand);
        isHalf = false;
      }
    if (isHalf)
      plan.products.push_back(op);
    for (Value operand : op->getOperands()) {
      uses[operand].add(Exposure::Full);
      uses[operand].needsFp32 |= !isHalf;
    }
  }

  /// Such as the sums of a quantised product, which only a later scale brings into fp16's range.
  static bool holdsIntegers(Value value) {
    return static_cast<bool>(Term(value).as<arith::SIToFPOp>());
  }

  static bool isTable(GenerateOp op, unsigned input) {
    RankedTensorType type = tensorType(op.getInputs()[input]);
    return type.getRank() == 2 && type.getNumElements() >= kSmallestTable &&
           isGatheredFrom(op, input);
  }

  const DenseSet<Operation *> &kept;
  const DenseSet<Value> &tooLarge;
  /// The tensors that follow from constants alone, such as dequantised weights.
  DenseMap<Value, Origin> constants;
  DenseMap<Value, bool> fits;
  DenseMap<Value, Uses> uses;
};

} // namespace

HalfPlan planHalves(func::FuncOp function, const DenseSet<Operation *> &kept,
                    const DenseSet<Value> &tooLarge) {
  return HalfPlanner(function, kept, tooLarge).plan;
}

llvm::StringSet<> nodeNamesIn(func::FuncOp function) {
  llvm::StringSet<> names;
  for (Operation &op : function.front())
    names.insert_range(nodeNames(&op));
  return names;
}

DenseSet<Operation *> opsOfNodes(func::FuncOp function, const llvm::StringSet<> &names) {
  DenseSet<Operation *> ops;
  for (Operation &op : function.front())
    if (llvm::any_of(nodeNames(&op), [&](StringRef name) { return names.contains(name); }))
      ops.insert(&op);
  return ops;
}

} // namespace nnc::graph
