// Each op's shape routine. These are also the checks on a bad model, so they speak to its user.
#include "dialects/graph/Graph.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace nnc::graph {
namespace {

InFlightDiagnostic error(Operation *op) {
  return emitError(op->getLoc()) << op->getName().stripDialect() << ": ";
}

FailureOr<Shape> limited(Operation *op, ArrayRef<int64_t> shape) {
  if (failed(checkShapeLimits(op->getLoc(), shape)))
    return failure();
  return Shape(shape);
}

/// Bounding every value by `kMaxElements` keeps the products of two from overflowing.
LogicalResult checkList(Operation *op, StringRef name, ArrayRef<int64_t> values, size_t count,
                        int64_t minimum) {
  if (values.size() != count)
    return error(op) << name << " " << describe(values) << " must have " << count << " values";
  for (int64_t value : values)
    if (value < minimum || value > kMaxElements)
      return error(op) << name << " " << describe(values) << " must lie between " << minimum
                       << " and " << kMaxElements;
  return success();
}

LogicalResult checkAxes(Operation *op, ArrayRef<int64_t> axes, ArrayRef<int64_t> shape) {
  for (auto [i, axis] : llvm::enumerate(axes)) {
    if (axis < 0 || axis >= std::ssize(shape))
      return error(op) << "the shape " << describe(shape) << " has no axis " << axis;
    if (i > 0 && axis <= axes[i - 1])
      return error(op) << "axes " << describe(axes) << " must ascend without repeats";
  }
  return success();
}

Type resultElement(Operation *op) { return getElementTypeOrSelf(op->getResult(0)); }

/// The operands that hold data differ from the result in storage at most.
LogicalResult checkElements(Operation *op, ValueRange operands) {
  for (Value operand : operands)
    if (computeType(elementTypeOf(operand)) != computeType(resultElement(op)))
      return error(op) << "elements of type " << elementTypeOf(operand) << " cannot give "
                       << resultElement(op);
  return success();
}

LogicalResult checkFloats(Operation *op) {
  if (!isa<FloatType>(resultElement(op)))
    return error(op) << "elements must be floats, not " << resultElement(op);
  return checkElements(op, op->getOperands());
}

LogicalResult checkNumbers(Operation *op) {
  if (resultElement(op).isInteger(1))
    return error(op) << "elements must be numbers, not booleans";
  return checkElements(op, op->getOperands());
}

LogicalResult checkFactors(Operation *op) {
  if (computeType(resultElement(op)).isInteger(64))
    return error(op) << "integer elements may have 32 bits at most";
  return checkNumbers(op);
}

FailureOr<Shape> broadcastShapes(Operation *op, ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
  Shape result(a.size() >= b.size() ? a : b);
  ArrayRef<int64_t> shorter = a.size() >= b.size() ? b : a;
  for (auto [size, other] : llvm::zip(llvm::reverse(result), llvm::reverse(shorter))) {
    if (size != other && size != 1 && other != 1)
      return error(op) << "the shapes " << describe(a) << " and " << describe(b)
                       << " do not broadcast";
    size = size == 1 ? other : size;
  }
  return result;
}

/// Checks the attributes that convolutions and pools share.
template <typename Op>
LogicalResult checkWindow(Op op, ArrayRef<int64_t> window, int64_t minimumPad) {
  ArrayRef<int64_t> input = shapeOf(op.getInput());
  if (input.size() < 3 || input.size() > 5)
    return error(op) << "the input " << describe(input)
                     << " must have a batch, channels and one to three more axes";
  size_t axes = input.size() - 2;
  return success(succeeded(checkList(op, "the window", window, axes, 1)) &&
                 succeeded(checkList(op, "strides", op.getStrides(), axes, 1)) &&
                 succeeded(checkList(op, "dilations", op.getDilations(), axes, 1)) &&
                 succeeded(checkList(op, "pads", op.getPads(), 2 * axes, minimumPad)));
}

template <typename Op>
LogicalResult checkConvolution(Op op, int64_t minimumPad) {
  ArrayRef<int64_t> input = shapeOf(op.getInput()), weights = shapeOf(op.getWeights());
  if (weights.size() != input.size())
    return error(op) << "the weights " << describe(weights) << " and the input " << describe(input)
                     << " must have the same rank";
  ArrayRef<int64_t> window = weights.drop_front(std::min<size_t>(2, weights.size()));
  if (failed(checkFactors(op)) || failed(checkWindow(op, window, minimumPad)))
    return failure();
  int64_t groups = op.getGroups();
  if (groups < 1 || groups > kMaxElements || weights[0] % groups != 0)
    return error(op) << "the weights " << describe(weights) << " do not divide into " << groups
                     << " groups";
  return success();
}

LogicalResult checkChannels(Operation *op, int64_t expected) {
  ArrayRef<int64_t> input = shapeOf(op->getOperand(0));
  if (input[1] != expected)
    return error(op) << "the input " << describe(input) << " has " << input[1]
                     << " channels, but the weights " << describe(shapeOf(op->getOperand(1)))
                     << " need " << expected;
  return success();
}

template <typename Op>
FailureOr<Shape> slideWindow(Op op, int64_t channels, ArrayRef<int64_t> window,
                             ArrayRef<int64_t> overhang) {
  ArrayRef<int64_t> input = shapeOf(op.getInput()), pads = op.getPads();
  Shape result{input[0], channels};
  for (auto [i, taps] : llvm::enumerate(window)) {
    int64_t padded = input[i + 2] + pads[i] + pads[i + window.size()] + overhang[i];
    int64_t span = (taps - 1) * op.getDilations()[i] + 1;
    if (span > padded)
      return error(op) << "the window spans " << span << " along axis " << i + 2
                       << ", but the input " << describe(input) << " has only " << padded
                       << " with its padding; the model needs a larger input";
    result.push_back((padded - span) / op.getStrides()[i] + 1);
  }
  return limited(op, result);
}

bool isStorable(Type element) {
  if (!element.isIntOrFloat() || element.isSignedInteger())
    return false;
  unsigned width = element.getIntOrFloatBitWidth();
  return llvm::isPowerOf2_32(width) && width <= 64 && !element.isTF32();
}

bool isStatic(Type type) { return cast<TensorType>(type).hasStaticShape(); }

} // namespace

std::string describe(ArrayRef<int64_t> values) {
  return llvm::formatv("[{0}]", llvm::iterator_range(values));
}

LogicalResult checkShapeLimits(Location location, ArrayRef<int64_t> shape) {
  if (shape.size() > kMaxRank)
    return emitError(location) << "a tensor has " << shape.size() << " axes; the limit is "
                               << kMaxRank;
  int64_t count = 1;
  for (int64_t size : shape) {
    if (size < 0)
      return emitError(location) << "the shape " << describe(shape) << " has a negative size";
    if (size > kMaxElements / count)
      return emitError(location) << "the shape " << describe(shape) << " has more than "
                                 << kMaxElements << " elements; use a smaller input or batch";
    count *= std::max<int64_t>(size, 1);
  }
  return success();
}

LogicalResult verifyInferredShape(Operation *op) {
  for (Type type : llvm::concat<const Type>(llvm::to_vector(op->getOperandTypes()),
                                            llvm::to_vector(op->getResultTypes())))
    if (!isStorable(getElementTypeOrSelf(type)))
      return op->emitOpError("cannot store elements of type ") << getElementTypeOrSelf(type);
  if (!llvm::all_of(op->getOperandTypes(), isStatic))
    return success();
  for (Value operand : op->getOperands())
    if (failed(checkShapeLimits(op->getLoc(), shapeOf(operand))))
      return failure();

  FailureOr<Shape> shape = cast<TensorOp>(op).inferShape();
  if (failed(shape))
    return failure();
  auto result = cast<TensorType>(op->getResult(0).getType());
  if (result.hasRank() && failed(verifyCompatibleShape(result.getShape(), *shape)))
    return op->emitOpError("must have a result of shape ") << describe(*shape);
  return success();
}

FailureOr<Shape> ConstantOp::inferShape() {
  if (auto blob = dyn_cast<DenseResourceElementsAttr>(getValue())) {
    size_t bytes = byteSize(cast<RankedTensorType>(blob.getType()));
    if (blob.getData().size() != bytes)
      return error(*this) << "the data has " << blob.getData().size() << " bytes, not " << bytes;
  } else if (!isa<DenseIntOrFPElementsAttr>(getValue())) {
    return error(*this) << "the data must be dense elements or a resource blob";
  }
  return limited(*this, getValue().getShapedType().getShape());
}

FailureOr<Shape> SeedOp::inferShape() {
  if (!resultElement(*this).isUnsignedInteger(32))
    return error(*this) << "elements must be ui32";
  return Shape{4};
}

FailureOr<Shape> ConvOp::inferShape() {
  ArrayRef<int64_t> weights = shapeOf(getWeights());
  if (failed(checkConvolution(*this, 0)) || failed(checkChannels(*this, weights[1] * getGroups())))
    return failure();
  return slideWindow(*this, weights[0], weights.drop_front(2), Shape(weights.size() - 2, 0));
}

FailureOr<Shape> ConvTransposeOp::inferShape() {
  ArrayRef<int64_t> input = shapeOf(getInput()), weights = shapeOf(getWeights());
  if (failed(checkConvolution(*this, -kMaxElements)) || failed(checkChannels(*this, weights[0])))
    return failure();
  Shape result{input[0], weights[1] * int64_t(getGroups())};
  size_t axes = input.size() - 2;
  for (size_t i = 0; i < axes; ++i) {
    int64_t full =
        (input[i + 2] - 1) * getStrides()[i] + (weights[i + 2] - 1) * getDilations()[i] + 1;
    result.push_back(full - getPads()[i] - getPads()[i + axes]);
    if (result.back() < 1)
      return error(*this) << "pads " << describe(getPads()) << " leave nothing of the " << full
                          << " elements along axis " << i + 2;
  }
  return limited(*this, result);
}

FailureOr<Shape> MatMulOp::inferShape() {
  ArrayRef<int64_t> lhs = shapeOf(getLhs()), rhs = shapeOf(getRhs());
  if (failed(checkFactors(*this)))
    return failure();
  if (lhs.size() < 2 || rhs.size() < 2)
    return error(*this) << describe(lhs) << " and " << describe(rhs)
                        << " must each have two axes or more";
  int64_t depth = rhs[rhs.size() - 2], columns = rhs.back();
  if (getTransposeRhs())
    std::swap(depth, columns);
  if (lhs.back() != depth)
    return error(*this) << "cannot multiply " << describe(lhs) << " by " << describe(rhs)
                        << ": the inner sizes are " << lhs.back() << " and " << depth;
  FailureOr<Shape> result = broadcastShapes(*this, lhs.drop_back(2), rhs.drop_back(2));
  if (failed(result))
    return failure();
  result->append({lhs[lhs.size() - 2], columns});
  return limited(*this, *result);
}

FailureOr<Shape> PoolOp::inferShape() {
  if (getKind() == Combiner::Product || getKind() == Combiner::Min)
    return error(*this) << "the kind must be sum, mean or max";
  if (failed(checkFloats(*this)) || failed(checkWindow(*this, getWindow(), 0)) ||
      failed(checkList(*this, "overhang", getOverhang(), getWindow().size(), 0)) ||
      failed(checkShapeLimits(getLoc(), getWindow())))
    return failure();
  return slideWindow(*this, shapeOf(getInput())[1], getWindow(), getOverhang());
}

FailureOr<Shape> ReduceOp::inferShape() {
  Shape result(shapeOf(getInput()));
  if (failed(getKind() == Combiner::Mean ? checkFloats(*this) : checkNumbers(*this)) ||
      failed(checkAxes(*this, getAxes(), result)))
    return failure();
  for (int64_t axis : getAxes())
    result[axis] = 1;
  return result;
}

FailureOr<Shape> NormalizeOp::inferShape() {
  if (failed(checkFloats(*this)) || failed(checkAxes(*this, getAxes(), shapeOf(getInput()))))
    return failure();
  return Shape(shapeOf(getInput()));
}

FailureOr<Shape> ScanOp::inferShape() {
  if (getKind() != Combiner::Sum && getKind() != Combiner::Product)
    return error(*this) << "the kind must be sum or product";
  if (failed(checkNumbers(*this)) ||
      failed(checkAxes(*this, int64_t(getAxis()), shapeOf(getInput()))))
    return failure();
  return Shape(shapeOf(getInput()));
}

FailureOr<Shape> SortOp::inferShape() {
  Shape result(shapeOf(getInput()));
  if (!resultElement(*this).isSignlessInteger(32))
    return error(*this) << "positions must be i32";
  if (failed(checkAxes(*this, int64_t(getAxis()), result)))
    return failure();
  int64_t count = getCount();
  if (count < 0 || count > result[getAxis()])
    return error(*this) << "cannot take " << count << " elements along axis " << getAxis() << " of "
                        << describe(result);
  result[getAxis()] = count;
  return result;
}

FailureOr<Shape> ScatterOp::inferShape() {
  if (getKind() == Combiner::Mean)
    return error(*this) << "the kind may not be mean";
  if (failed(checkElements(*this, {getInput(), getUpdates()})))
    return failure();
  if (!elementTypeOf(getPositions()).isSignlessInteger(32))
    return error(*this) << "positions must be i32";
  ArrayRef<int64_t> input = shapeOf(getInput()), positions = shapeOf(getPositions()),
                    updates = shapeOf(getUpdates());
  if (input.size() != 3 || positions.size() != 3 || positions[0] != input[0] ||
      (positions[2] != input[2] && positions[2] != 1) ||
      updates != ArrayRef<int64_t>{input[0], positions[1], input[2]})
    return error(*this) << "the positions " << describe(positions) << " and the updates "
                        << describe(updates) << " do not fit the input " << describe(input);
  return Shape(shapeOf(getInput()));
}

FailureOr<Shape> ElementwiseOp::inferShape() {
  FailureOr<Shape> result = Shape();
  for (Value input : getInputs()) {
    result = broadcastShapes(*this, *result, shapeOf(input));
    if (failed(result))
      return failure();
  }
  return limited(*this, *result);
}

FailureOr<Shape> GenerateOp::inferShape() { return limited(*this, getShape()); }

FailureOr<Shape> ReshapeOp::inferShape() {
  if (failed(checkElements(*this, getInput())) || failed(checkShapeLimits(getLoc(), getShape())))
    return failure();
  int64_t have = sizeOf(getInput());
  int64_t need = ShapedType::getNumElements(getShape());
  if (have != need)
    return error(*this) << "the input " << describe(shapeOf(getInput())) << " has " << have
                        << " elements, but " << describe(getShape()) << " needs " << need;
  return Shape(getShape());
}

FailureOr<Shape> TransposeOp::inferShape() {
  ArrayRef<int64_t> input = shapeOf(getInput()), permutation = getPermutation();
  if (failed(checkElements(*this, getInput())))
    return failure();
  auto axes = llvm::seq<int64_t>(input.size());
  if (!std::is_permutation(permutation.begin(), permutation.end(), axes.begin(), axes.end()))
    return error(*this) << describe(permutation) << " must name each axis of " << describe(input)
                        << " once";
  return applyPermutation(input, permutation);
}

FailureOr<Shape> SliceOp::inferShape() {
  ArrayRef<int64_t> input = shapeOf(getInput());
  if (failed(checkElements(*this, getInput())) ||
      failed(checkList(*this, "starts", getStarts(), input.size(), -kMaxElements)) ||
      failed(checkList(*this, "steps", getSteps(), input.size(), -kMaxElements)) ||
      failed(checkList(*this, "sizes", getSizes(), input.size(), 0)))
    return failure();
  for (auto [axis, first, step, size] : llvm::enumerate(getStarts(), getSteps(), getSizes())) {
    int64_t last = first + (size - 1) * step;
    if (size > 0 && (std::min(first, last) < 0 || std::max(first, last) >= input[axis]))
      return error(*this) << "elements " << first << " to " << last << " along axis " << axis
                          << " lie outside " << describe(input);
  }
  return limited(*this, getSizes());
}

FailureOr<Shape> BroadcastOp::inferShape() {
  if (failed(checkElements(*this, getInput())) || failed(checkShapeLimits(getLoc(), getShape())))
    return failure();
  FailureOr<Shape> result = broadcastShapes(*this, shapeOf(getInput()), getShape());
  if (succeeded(result) && *result != getShape())
    return error(*this) << "the input " << describe(shapeOf(getInput())) << " does not fit in "
                        << describe(getShape());
  return result;
}

FailureOr<Shape> ConcatOp::inferShape() {
  if (getInputs().empty())
    return error(*this) << "there must be at least one input";
  ArrayRef<int64_t> first = shapeOf(getInputs().front());
  int64_t axis = getAxis();
  if (failed(checkElements(*this, getInputs())) || failed(checkAxes(*this, axis, first)))
    return failure();
  Shape result(first);
  for (Value input : getInputs().drop_front()) {
    ArrayRef<int64_t> shape = shapeOf(input);
    if (shape.size() != first.size() || shape.take_front(axis) != first.take_front(axis) ||
        shape.drop_front(axis + 1) != first.drop_front(axis + 1))
      return error(*this) << "the shapes " << describe(first) << " and " << describe(shape)
                          << " may differ only along axis " << axis;
    result[axis] += shape[axis];
  }
  return limited(*this, result);
}

FailureOr<Shape> PadOp::inferShape() {
  ArrayRef<int64_t> input = shapeOf(getInput());
  if (failed(checkElements(*this, getOperands())) ||
      failed(checkList(*this, "low pads", getLow(), input.size(), 0)) ||
      failed(checkList(*this, "high pads", getHigh(), input.size(), 0)))
    return failure();
  if (sizeOf(getValue()) != 1)
    return error(*this) << "the value must be one element, not " << describe(shapeOf(getValue()));
  Shape result;
  for (auto [axis, size, low, high] : llvm::enumerate(input, getLow(), getHigh())) {
    if (size == 0 && low + high > 0 && getKind() != PadMode::Constant)
      return error(*this) << "axis " << axis << " of " << describe(input)
                          << " has nothing to repeat";
    result.push_back(low + size + high);
  }
  return limited(*this, result);
}

} // namespace nnc::graph
