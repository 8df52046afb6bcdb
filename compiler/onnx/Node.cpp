#include "compiler/onnx/Node.h"

#include "compiler/onnx/ElementTypes.h"
#include "compiler/onnx/GraphImporter.h"
#include "dialects/graph/Effort.h"
#include "dialects/graph/Evaluate.h"
#include "dialects/graph/Parts.h"

#include <onnx/defs/schema.h>

using namespace mlir;
using llvm::formatv;

namespace nnc::importer {
namespace {

/// What a value is computed from.
struct Sources {
  SmallVector<BlockArgument> inputs;
  /// Whether something other than `inputs` changes from run to run.
  bool varies = false;
  int64_t largestResult = 0;
  double effort = 0;

  /// The search ends early at any of `runTime`, if given.
  explicit Sources(Value root, const DenseSet<Value> *runTime = nullptr) {
    llvm::SetVector<Value> values;
    values.insert(root);
    for (size_t next = 0; next < values.size(); ++next) {
      if (runTime && (!areConstant() || runTime->contains(values[next]))) {
        varies = true;
        return;
      }
      Operation *op = values[next].getDefiningOp();
      if (!op) {
        inputs.push_back(cast<BlockArgument>(values[next]));
      } else if (!isa<ConstantOp>(op)) {
        varies |= isa<SeedOp>(op);
        largestResult = std::max(largestResult, sizeOf(values[next]));
        effort += effortOf(cast<TensorOp>(op));
        values.insert_range(op->getOperands());
      }
    }
  }

  bool areConstant() const { return inputs.empty() && !varies; }
};

template <typename T>
SmallVector<T> splice(ArrayRef<T> list, int64_t position, int64_t count, ArrayRef<T> entries) {
  SmallVector<T> result(list.take_front(position));
  llvm::append_range(result, entries);
  llvm::append_range(result, list.drop_front(position + count));
  return result;
}

} // namespace

Node::Node(GraphImporter &importer, Scope &scope, const onnx::NodeProto &proto,
           const onnx::OpSchema *schema, Location location, Items operands)
    : Builder(importer.rewriter, location), importer(importer), scope(scope), proto(proto),
      schema(schema), operands(std::move(operands)) {
  for (const onnx::AttributeProto &attribute : proto.attribute())
    if (attribute.ref_attr_name().empty())
      attributes[attribute.name()] = &attribute;
    else if (const auto *bound = scope.frame.attributes.lookup(attribute.ref_attr_name()))
      attributes[attribute.name()] = bound;
}

void Node::fail(const Twine &message, const Twine &note) {
  importer::fail(location, message, note);
}

void Node::require(bool condition, const Twine &message) {
  if (!condition)
    fail(message);
}

void Node::failAsUnknown(Value value, const Twine &what) {
  Sources sources(value);
  if (sources.areConstant())
    fail(what + " takes tensors of over " + Twine(kMaxComputedElements) + " elements, or over " +
         Twine(kMaxEffort) + " operations, to work out");
  // An input of more than a shape's worth of numbers is the model's data, which no one would fix.
  bool fixable = !sources.varies && llvm::all_of(sources.inputs, [](Value input) {
    return std::cmp_less_equal(sizeOf(input), 2 * kMaxRank);
  });
  std::string flags;
  if (!fixable) {
    // No flag can name the tensors of a subgraph or function.
    if (!scope.outer && !scope.frame.caller)
      for (auto [name, item] : llvm::zip(proto.input(), operands))
        if (item.tensor && !Sources(item.tensor).areConstant())
          flags += " -output " + name;
    fail(what + " decides a shape, but depends on the data",
         "every size must be known when compiling, so fix an earlier tensor with -const, or cut "
         "the model before this node with" +
             (flags.empty() ? " -output" : ":" + flags));
  }
  for (BlockArgument input : sources.inputs)
    flags += formatv(" -const {0}=FILE.npy", inputName(input));
  fail(what + " decides a shape, but is only known at run time", "fix its value with:" + flags);
}

int64_t Node::opset() const { return scope.frame.opsetOf(proto.domain()); }
StringRef Node::producer() const { return importer.model.proto.producer_name(); }
int64_t Node::numOutputs() const { return proto.output_size(); }

bool Node::wants(int64_t output) const {
  return output < numOutputs() && !proto.output(static_cast<int>(output)).empty();
}

std::string Node::describeInput(int64_t index) const {
  if (schema && index < std::ssize(schema->inputs()))
    return formatv("{0}'s input '{1}'", proto.op_type(), schema->inputs()[index].GetName());
  return formatv("{0}'s input {1}", proto.op_type(), index);
}

Value Node::input(int64_t index) {
  if (!has(index) || !operands[index].tensor)
    fail(describeInput(index) + (has(index) ? " must be a tensor" : " is missing"));
  return operands[index].tensor;
}

Value Node::input(int64_t index, int64_t rank) {
  Value value = input(index);
  if (rankOf(value) != rank)
    fail(formatv("{0} has the shape {1}, but must have rank {2}", describeInput(index),
                 describe(shapeOf(value)), rank));
  return value;
}

Value Node::inputOfRankAtLeast(int64_t index, int64_t rank) {
  return input(index, std::max(rank, rankOf(input(index))));
}

Value Node::scalarInput(int64_t index) {
  if (sizeOf(input(index)) != 1)
    fail(describeInput(index) + " must have one element");
  return reshape(input(index), {});
}

Values Node::inputs() {
  Values values = {input(0)};
  for (int64_t index = 1; index < numInputs(); ++index)
    values.push_back(input(index));
  return values;
}

const Values &Node::sequence(int64_t index) {
  if (index < numInputs())
    if (const std::optional<Values> &values = operands[index].sequence)
      return *values;
  fail(describeInput(index) + " must be a sequence");
}

std::optional<HostTensor> Node::tryEvaluate(Value value) {
  Sources sources(value, &importer.runTimeValues);
  if (!sources.areConstant())
    importer.runTimeValues.insert(value);
  if (!sources.areConstant() || sources.largestResult > kMaxComputedElements ||
      sources.effort > kMaxEffort)
    return std::nullopt;
  importer.effort += sources.effort;
  std::optional<HostTensor> data = evaluateConstant(value);
  if (!data)
    throw Rejected();
  return data;
}

HostTensor Node::known(int64_t index) {
  if (std::optional<HostTensor> data = tryEvaluate(input(index)))
    return *data;
  failAsUnknown(input(index), describeInput(index));
}

Shape Node::knownInts(int64_t index) { return Shape(ArrayRef(known(index).toIntegers())); }
std::vector<double> Node::knownFloats(int64_t index) { return known(index).toFloats(); }

int64_t Node::knownInt(int64_t index) {
  scalarInput(index);
  return knownInts(index)[0];
}

std::optional<Shape> Node::attributeOrInput(StringRef name, int64_t index) {
  if (hasAttribute(name))
    return getInts(name);
  return has(index) ? std::optional(knownInts(index)) : std::nullopt;
}

const onnx::AttributeProto *Node::findAttribute(StringRef name) const {
  return attributes.lookup(name);
}

const onnx::AttributeProto &Node::attributeOrDefault(StringRef name) const {
  if (const onnx::AttributeProto *given = findAttribute(name))
    return *given;
  if (schema)
    if (auto found = schema->attributes().find(name.str()); found != schema->attributes().end())
      return found->second.default_value;
  return onnx::AttributeProto::default_instance();
}

int64_t Node::getInt(StringRef name, int64_t fallback) const {
  const onnx::AttributeProto &attribute = attributeOrDefault(name);
  return attribute.has_type() ? attribute.i() : fallback;
}

double Node::getFloat(StringRef name, double fallback) const {
  const onnx::AttributeProto &attribute = attributeOrDefault(name);
  return attribute.has_type() ? attribute.f() : fallback;
}

StringRef Node::getString(StringRef name) const { return attributeOrDefault(name).s(); }

StringRef Node::getChoice(StringRef name, ArrayRef<StringRef> choices) {
  StringRef choice = getString(name).empty() ? choices[0] : getString(name);
  if (!llvm::is_contained(choices, choice))
    fail("'" + name + "' is '" + choice + "', but must be one of: " + llvm::join(choices, ", "));
  return choice;
}

Shape Node::getInts(StringRef name, Ints fallback) const {
  const auto &values = attributeOrDefault(name).ints();
  return values.empty() ? Shape(fallback) : Shape(values.begin(), values.end());
}

std::vector<double> Node::getFloats(StringRef name) const {
  const auto &values = attributeOrDefault(name).floats();
  return {values.begin(), values.end()};
}

SmallVector<StringRef> Node::getStrings(StringRef name) const {
  const auto &values = attributeOrDefault(name).strings();
  return {values.begin(), values.end()};
}

Type Node::getType(StringRef name, Type fallback) {
  int64_t number = getInt(name);
  Type type = number ? elementTypeFor(rewriter.getContext(), number) : fallback;
  if (!type)
    fail("'" + name + "' asks for the type " + typeName(number) + ", which nnc does not support");
  return type;
}

Value Node::getTensor(StringRef name) {
  return importer.constant(attributeOrDefault(name).t(), scope, location);
}

Items Node::runGraph(StringRef name, const Items &arguments) {
  require(attributeOrDefault(name).has_g(), "the subgraph '" + name + "' is missing");
  return importer.importSubgraph(attributeOrDefault(name).g(), arguments, scope, location);
}

int64_t Node::axis(int64_t axis, int64_t rank) {
  require(axis >= -rank && axis < rank,
          "axis " + Twine(axis) + " is out of range for rank " + Twine(rank));
  return axis < 0 ? axis + rank : axis;
}

Shape Node::axes(Ints axes, int64_t rank) {
  Shape result;
  for (int64_t given : axes) {
    require(!llvm::is_contained(result, axis(given, rank)),
            "axis " + Twine(given) + " is given twice");
    result.push_back(axis(given, rank));
  }
  return result;
}

int64_t Node::checkedSize(int64_t size, const Twine &what, int64_t least) {
  require(size >= least && size <= kMaxElements, what + " is " + Twine(size) +
                                                     ", but must be between " + Twine(least) +
                                                     " and " + Twine(kMaxElements));
  return size;
}

void Node::checkComputable(int64_t elements) {
  require(elements <= kMaxComputedElements, "the node needs a table of " + Twine(elements) +
                                                " entries, and the limit is " +
                                                Twine(kMaxComputedElements));
}

void Node::unroll(int64_t steps) {
  require(steps <= kMaxSteps,
          "the node unrolls into " + Twine(steps) + " steps, and the limit is " + Twine(kMaxSteps));
  importer.spend(steps, location);
}

int64_t Node::uniqueNumber() { return importer.spend(1, location); }

Value Node::alignAt(Value value, int64_t axis, int64_t rank) {
  if (axis + rankOf(value) > rank)
    fail("an operand of shape " + describe(shapeOf(value)) + " has too many axes");
  return reshape(value, spliced(Shape(rank, 1), axis, rankOf(value), shapeOf(value)));
}

Value Node::within(Value operand, Value target) {
  Ints shape = shapeOf(operand), whole = shapeOf(target);
  auto fits = [](int64_t size, int64_t room) { return size == 1 || size == room; };
  if (!llvm::equal(shape, whole.take_back(shape.size()), fits))
    fail("an operand of shape " + describe(shape) + " does not broadcast to " + describe(whole));
  return operand;
}

Value Node::positionsAlong(Ints shape, int64_t axis) {
  return generate(spliced(Shape(shape.size(), 1), axis, 1, shape[axis]), i32,
                  [&](Indices at) { return at[axis]; });
}

Value Node::pick(Value value, int64_t axis, int64_t position) {
  return reshape(sliceAxis(value, axis, position, 1), spliced(shapeOf(value), axis, 1, {}));
}

Value Node::stack(ArrayRef<Value> values, int64_t axis) {
  Values parts;
  for (Value value : values) {
    require(value && value.getType() == values[0].getType(),
            "the tensors to stack differ in shape or type");
    parts.push_back(reshape(value, spliced(shapeOf(value), axis, 0, 1)));
  }
  return concat(parts, axis);
}

Shape spliced(Ints list, int64_t position, int64_t count, Ints entries) {
  return splice(list, position, count, entries);
}

Scalars spliced(Indices list, int64_t position, int64_t count, Indices entries) {
  return splice(list, position, count, entries);
}

Scalar flatten(Indices indices, Ints shape) {
  Scalar position = 0;
  for (auto [index, size] : llvm::zip_equal(indices, shape))
    position = position * size + index;
  return position;
}

Scalars unflatten(Scalar position, Ints shape) {
  Scalars indices;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    Scalar outer = position / product(shape.drop_front(axis + 1));
    indices.push_back(axis == 0 ? outer : outer % shape[axis]);
  }
  return indices;
}

} // namespace nnc::importer
