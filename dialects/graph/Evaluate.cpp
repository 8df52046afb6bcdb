#include "dialects/graph/Evaluate.h"

#include "dialects/graph/Effort.h"

using namespace mlir;

namespace nnc::graph {
namespace {

/// A fold may always give this much data, however little it starts from.
constexpr size_t kSmallBytes = 64 * 1024;

/// Whether `op` gives the same static tensor whenever its operands are the same.
bool isRepeatable(Operation *op) {
  return isa_and_present<TensorOp>(op) && !isa<SeedOp>(op) &&
         cast<TensorType>(op->getResult(0).getType()).hasStaticShape();
}

FailureOr<HostTensor> evaluateOp(TensorOp op, ArrayRef<HostTensor> operands) {
  HostTensor result(tensorType(op->getResult(0)));
  if (failed(op.evaluate(operands, result)))
    return failure();
  return result;
}

using Values = DenseMap<Value, HostTensor>;

/// Runs `ops` in order, and drops each tensor after its last use unless it is `wanted`.
FailureOr<std::vector<HostTensor>>
evaluateOps(ArrayRef<Operation *> ops, Values values, ValueRange wanted,
            function_ref<void(Operation *, const HostTensor &)> observe) {
  DenseMap<Value, Operation *> lastUser;
  for (Operation *op : ops)
    for (Value operand : op->getOperands())
      lastUser[operand] = op;
  for (Value value : wanted)
    lastUser.erase(value);
  auto lookup = [&](ValueRange range) {
    std::vector<HostTensor> tensors;
    for (Value value : range)
      tensors.push_back(values.at(value));
    return tensors;
  };

  for (Operation *op : ops) {
    if (!isa<SeedOp>(op) && !isRepeatable(op))
      return op->emitOpError("is not a graph op with a static shape");
    FailureOr<HostTensor> result = evaluateOp(cast<TensorOp>(op), lookup(op->getOperands()));
    if (failed(result))
      return failure();
    if (observe)
      observe(op, *result);
    values.try_emplace(op->getResult(0), std::move(*result));
    for (Value operand : op->getOperands())
      if (lastUser.lookup(operand) == op)
        values.erase(operand);
  }
  return lookup(wanted);
}

} // namespace

std::optional<HostTensor> getConstant(Value value) {
  if (auto constant = value.getDefiningOp<ConstantOp>())
    return HostTensor::fromAttribute(constant.getValue());
  return std::nullopt;
}

std::optional<HostTensor> evaluateConstant(Value value) {
  // A post-order walk without recursion, as chains may be thousands of ops long.
  SmallVector<Operation *> ops;
  DenseSet<Operation *> seen;
  SmallVector<std::pair<Operation *, unsigned>> stack{{value.getDefiningOp(), 0}};
  while (!stack.empty()) {
    auto &[op, next] = stack.back();
    if (!isRepeatable(op))
      return std::nullopt;
    if (next == op->getNumOperands())
      ops.push_back(stack.pop_back_val().first);
    else if (Operation *source = op->getOperand(next++).getDefiningOp(); seen.insert(source).second)
      stack.emplace_back(source, 0);
  }
  FailureOr<std::vector<HostTensor>> results = evaluateOps(ops, Values(), value, {});
  if (failed(results))
    return std::nullopt;
  return results->front();
}

bool shouldFold(TensorOp op) {
  if (isa<ConstantOp>(op) || !isRepeatable(op))
    return false;
  size_t operandBytes = 0;
  llvm::SmallDenseSet<Value> seen;
  for (Value operand : op->getOperands()) {
    if (!operand.getDefiningOp<ConstantOp>())
      return false;
    if (seen.insert(operand).second)
      operandBytes += byteSize(tensorType(operand));
  }
  return byteSize(tensorType(op->getResult(0))) <= std::max(operandBytes, kSmallBytes) &&
         effortOf(op) <= static_cast<double>(std::max<size_t>(8 * operandBytes, kMaxEffort));
}

FailureOr<ConstantOp> fold(RewriterBase &rewriter, TensorOp op) {
  SmallVector<HostTensor> operands;
  SetVector<Operation *> sources;
  for (Value operand : op->getOperands()) {
    operands.push_back(*getConstant(operand));
    sources.insert(operand.getDefiningOp());
  }
  FailureOr<HostTensor> result = evaluateOp(op, operands);
  if (failed(result))
    return failure();

  ConstantOp constant;
  {
    OpBuilder::InsertionGuard guard(rewriter);
    rewriter.setInsertionPoint(op);
    constant = rewriter.create<ConstantOp>(op->getLoc(), result->getType(), result->toAttribute());
  }
  if (rewriter.getInsertionBlock() == op->getBlock() &&
      rewriter.getInsertionPoint() == op->getIterator())
    rewriter.setInsertionPointAfter(op);
  rewriter.replaceOp(op, constant);
  eraseUnused(rewriter, std::move(sources));
  return constant;
}

FailureOr<std::vector<HostTensor>>
evaluate(func::FuncOp function, ArrayRef<HostTensor> inputs,
         function_ref<void(Operation *, const HostTensor &)> observe) {
  if (inputs.size() != function.getNumArguments())
    return emitError(function.getLoc())
           << "the model takes " << function.getNumArguments() << " inputs, not " << inputs.size();
  Values values;
  for (auto [argument, input] : llvm::zip(function.getArguments(), inputs)) {
    if (argument.getType() != input.getType())
      return emitError(function.getLoc()) << "input " << argument.getArgNumber() << " must be "
                                          << argument.getType() << ", not " << input.getType();
    values.try_emplace(argument, input);
  }
  Block &body = function.front();
  auto ops = llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));
  return evaluateOps(ops, std::move(values), body.getTerminator()->getOperands(), observe);
}

} // namespace nnc::graph
