#include "passes/graph/Term.h"

#include "dialects/graph/Parts.h"

using namespace mlir;

namespace nnc::graph {
namespace {

/// The value that `value` merely passes on, or null.
Value stepBack(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto owner = dyn_cast<ElementwiseOp>(argument.getOwner()->getParentOp());
    return owner ? owner.getInputs()[argument.getArgNumber()] : Value();
  }
  if (auto op = value.getDefiningOp<ElementwiseOp>())
    return yieldedBy(op);
  auto broadcast = value.getDefiningOp<BroadcastOp>();
  return broadcast ? broadcast.getInput() : Value();
}

} // namespace

Term::Term(Value start) {
  for (Value next = start; next; next = stepBack(next)) {
    value = next;
    if (isa<TensorType>(value.getType()))
      tensor = value;
  }
}

std::optional<HostTensor> Term::getData() const {
  if (as<ConstantOp>())
    return getConstant(value);
  auto literal = as<arith::ConstantOp>();
  auto number = literal ? dyn_cast<FloatAttr>(literal.getValue()) : nullptr;
  if (!number)
    return std::nullopt;
  HostTensor data(RankedTensorType::get({}, number.getType()));
  data.write(0, ArrayRef<double>(number.getValueAsDouble()));
  return data;
}

std::optional<double> Term::getNumber() const {
  std::optional<HostTensor> data = getData();
  if (!data || data->size() != 1)
    return std::nullopt;
  return data->toFloats().front();
}

} // namespace nnc::graph
