#include "dialects/graph/Builder.h"

#include "dialects/graph/Evaluate.h"
#include "mlir/IR/Verifier.h"

#include <cmath>

using namespace mlir;

namespace nnc::graph {
namespace {

/// The result of combining no elements.
Scalar identityOf(Combiner kind, Type element) {
  if (kind == Combiner::Sum || kind == Combiner::Product)
    return kind == Combiner::Product ? 1 : 0;
  if (kind == Combiner::Mean)
    return std::numeric_limits<double>::quiet_NaN();
  bool isMax = kind == Combiner::Max;
  if (isa<FloatType>(element))
    return isMax ? -HUGE_VAL : HUGE_VAL;
  unsigned bits = element.getIntOrFloatBitWidth();
  if (element.isUnsignedInteger())
    return isMax ? 0 : llvm::maxUIntN(bits);
  return isMax ? llvm::minIntN(bits) : llvm::maxIntN(bits);
}

} // namespace

bool Builder::fits(Ints shape) {
  // Strides must fit even where another axis is empty.
  double count = 1;
  for (int64_t size : shape)
    count *= size < 0 ? HUGE_VAL : std::max(1.0, static_cast<double>(size));
  return count <= kMaxElements;
}

template <typename Op, typename... Attributes>
Value Builder::build(Type element, ArrayRef<Value> operands, Attributes... attributes) {
  if (llvm::is_contained(operands, nullptr))
    return reject();
  element = element ? element : elementTypeOf(operands[0]);
  Type type = UnrankedTensorType::get(element);
  if constexpr (Op::template hasTrait<OpTrait::OneOperand>())
    return finish(rewriter.create<Op>(location, type, operands[0], attributes...), element);
  else if constexpr (Op::template hasTrait<OpTrait::NOperands<2>::Impl>())
    return finish(rewriter.create<Op>(location, type, operands[0], operands[1], attributes...),
                  element);
  else if constexpr (Op::template hasTrait<OpTrait::NOperands<3>::Impl>())
    return finish(
        rewriter.create<Op>(location, type, operands[0], operands[1], operands[2], attributes...),
        element);
  else
    return finish(rewriter.create<Op>(location, type, operands, attributes...), element);
}

Value Builder::finish(TensorOp op, Type element) {
  std::optional<Shape> shape = op.inferShape();
  Value result;
  if (shape && succeeded(checkShapeLimits(location, *shape))) {
    op->getResult(0).setType(RankedTensorType::get(*shape, element));
    if (succeeded(verify(op)))
      result = simplify(op);
  }
  if (result != op->getResult(0))
    rewriter.eraseOp(op);
  return result ? result : reject();
}

Value Builder::simplify(TensorOp op) {
  Value result = op->getResult(0);
  RankedTensorType type = tensorType(result);
  if (isEmpty(result))
    return constant(HostTensor(type));
  if (isa<ReshapeOp, BroadcastOp, PadOp>(op) && op->getOperand(0).getType() == type)
    return op->getOperand(0);
  if (llvm::any_of(op->getOperands(), isEmpty)) {
    if (isa<ScatterOp>(op))
      return op->getOperand(0);
    if (isa<PadOp>(op))
      return broadcast(op->getOperand(1), type.getShape());
    auto reduction = dyn_cast<ReduceOp>(*op);
    Combiner kind = reduction ? reduction.getKind() : Combiner::Sum;
    if (!isa<GenerateOp>(op))
      return generate(type.getShape(), type.getElementType(),
                      [&](ArrayRef<Scalar>) { return identityOf(kind, type.getElementType()); });
  }
  if (!shouldFold(op))
    return result;
  std::optional<HostTensor> data = evaluateConstant(result);
  return data ? constant(*data) : nullptr;
}

Value Builder::constant(const HostTensor &data) {
  return rewriter.create<ConstantOp>(location, data.getType(), data.toAttribute());
}

Value Builder::floats(ArrayRef<double> values, Ints shape, Type element) {
  HostTensor data(RankedTensorType::get(shape, element));
  data.write(0, values);
  return constant(data);
}

Value Builder::integers(Ints values, Ints shape, Type element) {
  HostTensor data(RankedTensorType::get(shape, element));
  data.write(0, values);
  return constant(data);
}

Value Builder::fill(double value, Ints shape, Type element) {
  return broadcast(floats({value}, {}, element), shape);
}

Value Builder::seed() {
  Type word = rewriter.getIntegerType(32, /*isSigned=*/false);
  return rewriter.create<SeedOp>(location, RankedTensorType::get({4}, word));
}

/// Narrow integers are summed in 32 bits. A null type stands for the operand's own.
static Type productType(Value factor) {
  bool widens =
      factor && elementTypeOf(factor).isInteger() && storageBits(elementTypeOf(factor)) < 32;
  return widens ? IntegerType::get(factor.getContext(), 32) : Type();
}

Value Builder::conv(Value input, Value weights, Ints strides, Ints dilations, Ints pads,
                    int64_t groups) {
  return build<ConvOp>(productType(input), {input, weights}, strides, dilations, pads, groups);
}

Value Builder::convTranspose(Value input, Value weights, Ints strides, Ints dilations, Ints pads,
                             int64_t groups) {
  return build<ConvTransposeOp>({}, {input, weights}, strides, dilations, pads, groups);
}

Value Builder::matmul(Value lhs, Value rhs, bool transposeRhs) {
  return build<MatMulOp>(productType(lhs), {lhs, rhs}, transposeRhs);
}

Value Builder::pool(Value input, Combiner kind, Ints window, Ints strides, Ints dilations,
                    Ints pads, Ints overhang, bool countPads) {
  return build<PoolOp>({}, input, kind, window, strides, dilations, pads, overhang, countPads);
}

Value Builder::reduce(Value input, Combiner kind, Ints axes) {
  return axes.empty() ? input : build<ReduceOp>({}, input, kind, axes);
}

Value Builder::normalize(Value input, Normalization kind, Ints axes, float epsilon) {
  return build<NormalizeOp>({}, input, kind, axes, APFloat(epsilon));
}

Value Builder::scan(Value input, Combiner kind, int64_t axis) {
  return build<ScanOp>({}, input, kind, axis);
}

Value Builder::sort(Value input, int64_t axis, int64_t count, bool descending) {
  return build<SortOp>(rewriter.getI32Type(), input, axis, count, descending);
}

Value Builder::scatter(Value input, Value positions, Value updates, std::optional<Combiner> kind) {
  return build<ScatterOp>({}, {input, positions, updates},
                          kind ? CombinerAttr::get(rewriter.getContext(), *kind) : nullptr);
}

Value Builder::reshape(Value input, Ints shape) {
  if (auto earlier = input ? input.getDefiningOp<ReshapeOp>() : nullptr)
    input = earlier.getInput();
  return build<ReshapeOp>({}, input, shape);
}

Value Builder::transpose(Value input, Ints permutation) {
  if (input && llvm::equal(permutation, llvm::seq(rankOf(input))))
    return input;
  return build<TransposeOp>({}, input, permutation);
}

Value Builder::slice(Value input, Ints starts, Ints steps, Ints sizes) {
  if (input && sizes == shapeOf(input) && starts == Ints(Shape(sizes.size(), 0)) &&
      steps == Ints(Shape(sizes.size(), 1)))
    return input;
  return build<SliceOp>({}, input, starts, steps, sizes);
}

Value Builder::sliceAxis(Value input, int64_t axis, int64_t start, int64_t size, int64_t step) {
  if (!input)
    return reject();
  Shape sizes(shapeOf(input));
  Shape starts(sizes.size(), 0);
  Shape steps(sizes.size(), 1);
  std::tie(starts[axis], steps[axis], sizes[axis]) = std::tie(start, step, size);
  return slice(input, starts, steps, sizes);
}

Value Builder::broadcast(Value input, Ints shape) { return build<BroadcastOp>({}, input, shape); }

Value Builder::concat(ArrayRef<Value> inputs, int64_t axis) {
  auto parts = llvm::filter_to_vector(inputs, [](Value part) { return !part || !isEmpty(part); });
  if (parts.size() == 1)
    return parts[0];
  return build<ConcatOp>({}, parts.empty() ? inputs : ArrayRef(parts), axis);
}

Value Builder::pad(Value input, Value value, PadMode kind, Ints low, Ints high) {
  if (input && !value)
    value = fill(0, {}, elementTypeOf(input));
  return build<PadOp>({}, {input, value}, kind, low, high);
}

Value Builder::mapAll(ArrayRef<Value> inputs, Type element, Formula formula) {
  if (llvm::is_contained(inputs, nullptr))
    return reject();
  element = element ? element : elementTypeOf(inputs[0]);
  Body body(location);
  Scalars arguments;
  for (Value input : inputs)
    arguments.push_back(body.addArgument(elementTypeOf(input)));
  std::unique_ptr<Block> block = body.finish(formula(arguments), element);
  auto op = rewriter.create<ElementwiseOp>(location, TypeRange(UnrankedTensorType::get(element)),
                                           ValueRange(inputs));
  op.getBody().push_back(block.release());
  return finish(op, element);
}

Value Builder::generate(Ints shape, Type element, Formula formula) {
  if (failed(checkShapeLimits(location, shape)))
    return reject();
  Body body(location);
  Scalars indices;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    indices.push_back(body.addArgument(rewriter.getI32Type()));
  std::unique_ptr<Block> block = body.finish(formula(indices), element);
  auto op =
      rewriter.create<GenerateOp>(location, UnrankedTensorType::get(element), body.inputs, shape);
  op.getBody().push_back(block.release());
  return finish(op, element);
}

Value Builder::add(Value a, Value b) { return map({a, b}, std::plus()); }
Value Builder::multiply(Value a, Value b) { return map({a, b}, std::multiplies()); }

Value Builder::convert(Value input, Type element) {
  if (input && elementTypeOf(input) == element)
    return input;
  return map({input}, element, std::identity());
}

} // namespace nnc::graph
