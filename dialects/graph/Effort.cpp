#include "dialects/graph/Effort.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <cmath>

using namespace mlir;

namespace nnc::graph {

/// So many products take as long as one other operation.
constexpr double kLanes = 16;

static double countOf(Value value) { return static_cast<double>(sizeOf(value)); }

/// How often the innermost loops of a body turn.
static double turnsOf(Block &body) {
  double total = 0;
  for (auto loop : body.getOps<scf::ForOp>()) {
    std::optional<int64_t> first = getConstantIntValue(loop.getLowerBound());
    std::optional<int64_t> last = getConstantIntValue(loop.getUpperBound());
    if (!first || !last)
      return HUGE_VAL;
    if (*last > *first)
      total += static_cast<double>(*last - *first) * turnsOf(*loop.getBody());
  }
  return std::max(total, 1.0);
}

double effortOf(TensorOp op) {
  Value result = op->getResult(0);
  double elements = countOf(result);
  if (elements == 0 || isa<ConstantOp, ReshapeOp>(op))
    return 0;
  if (isa<ConvOp, ConvTransposeOp>(op))
    return elements / static_cast<double>(shapeOf(result)[1]) * countOf(op->getOperand(1)) /
           std::min(kLanes, static_cast<double>(shapeOf(result)[1]));
  if (isa<MatMulOp>(op))
    return elements * static_cast<double>(shapeOf(op->getOperand(0)).back()) / kLanes;
  if (auto pool = dyn_cast<PoolOp>(*op))
    for (int64_t side : pool.getWindow())
      elements *= static_cast<double>(side);
  if (isa<ReduceOp, SortOp>(op))
    return countOf(op->getOperand(0));
  return op->getNumRegions() ? elements * turnsOf(op->getRegion(0).front()) : elements;
}

} // namespace nnc::graph
