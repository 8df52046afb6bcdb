// What an operator's lowering sees: one node, and a builder placed at it.
#pragma once

#include "compiler/onnx/Limits.h"
#include "dialects/graph/Builder.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

namespace onnx {
class AttributeProto;
class NodeProto;
class OpSchema;
} // namespace onnx

namespace nnc::importer {

using namespace graph;
using llvm::ArrayRef;
using llvm::SmallVector;
using llvm::StringRef;
using llvm::Twine;
using mlir::Type;
using mlir::Value;

using Ints = ArrayRef<int64_t>;
using Indices = ArrayRef<Scalar>;
using Values = SmallVector<Value>;

class GraphImporter;
struct Scope;

/// Thrown after a diagnostic, to give up on the current node. It never leaves the importer.
struct Rejected {};

/// What a name in the model stands for: a tensor, a sequence of them, or an omitted operand.
struct Item {
  Item(Value tensor = nullptr) : tensor(tensor) {}
  explicit Item(Values sequence) : sequence(std::move(sequence)) {}
  explicit operator bool() const { return tensor || sequence; }

  Value tensor;
  std::optional<Values> sequence;
};

/// A node's inputs or outputs.
struct Items : std::vector<Item> {
  using vector::vector;
  Items(Value tensor) : vector{tensor} {}
  Items(const Values &tensors) : vector(tensors.begin(), tensors.end()) {}
};

/// Every accessor checks what it returns, and rejects the node if the model is at fault. So does
/// every method of the builder: a lowering never sees a null result.
class Node : public Builder {
public:
  Node(GraphImporter &importer, Scope &scope, const onnx::NodeProto &proto,
       const onnx::OpSchema *schema, mlir::Location location, Items operands);

  [[noreturn]] void fail(const Twine &message, const Twine &note = {});
  void require(bool condition, const Twine &message);
  /// Rejects the node because `value`, which `what` describes, is only known at run time.
  [[noreturn]] void failAsUnknown(Value value, const Twine &what);

  /// The version of the operator set that the node belongs to.
  int64_t opset() const;
  /// The tool that wrote the model, such as "pytorch".
  StringRef producer() const;
  int64_t numOutputs() const;
  bool wants(int64_t output) const;

  // Inputs

  int64_t numInputs() const { return std::ssize(operands); }
  bool has(int64_t index) const { return index < numInputs() && operands[index]; }
  Value input(int64_t index);
  Value input(int64_t index, int64_t rank);
  Value inputOfRankAtLeast(int64_t index, int64_t rank);
  /// An input of one element, with rank 0.
  Value scalarInput(int64_t index);
  Values inputs();
  const Values &sequence(int64_t index);
  const Items &items() const { return operands; }

  /// The data of `value`, if it can be worked out now.
  std::optional<HostTensor> tryEvaluate(Value value);
  /// These are for inputs that decide a shape, and so must be known.
  Shape knownInts(int64_t index);
  int64_t knownInt(int64_t index);
  std::vector<double> knownFloats(int64_t index);
  /// A list that later opsets moved from an attribute to an input.
  std::optional<Shape> attributeOrInput(StringRef name, int64_t index);

  // Attributes. An absent one takes its schema's default, or else `fallback`.

  bool hasAttribute(StringRef name) const { return attributes.contains(name); }
  int64_t getInt(StringRef name, int64_t fallback = 0) const;
  bool getFlag(StringRef name) const { return getInt(name) != 0; }
  double getFloat(StringRef name, double fallback = 0) const;
  StringRef getString(StringRef name) const;
  /// A string that must be one of `choices`, of which the first is the fallback.
  StringRef getChoice(StringRef name, ArrayRef<StringRef> choices);
  Shape getInts(StringRef name, Ints fallback = {}) const;
  std::vector<double> getFloats(StringRef name) const;
  SmallVector<StringRef> getStrings(StringRef name) const;
  Type getType(StringRef name, Type fallback = nullptr);
  Value getTensor(StringRef name);
  /// Imports the subgraph in an attribute once, at the current place.
  Items runGraph(StringRef name, const Items &arguments);
  const onnx::AttributeProto *findAttribute(StringRef name) const;

  // Checks and small pieces that many lowerings share.

  /// An axis in [0, rank), from one that may count from the end.
  int64_t axis(int64_t axis, int64_t rank);
  Shape axes(Ints axes, int64_t rank);
  /// A size or count that must lie between `least` and the limit on elements.
  int64_t checkedSize(int64_t size, const Twine &what, int64_t least = 1);
  void checkComputable(int64_t elements);
  /// Accounts for an unrolled loop of `steps` steps.
  void unroll(int64_t steps);
  /// A number that no other call in this import returns.
  int64_t uniqueNumber();

  /// `value` with axes of size 1 around it, so that its own begin at `axis` of `rank`.
  Value alignAt(Value value, int64_t axis, int64_t rank);
  /// `operand`, which must broadcast to the shape of `target` and not beyond it.
  Value within(Value operand, Value target);
  /// The i32 numbers 0, 1, ... along `axis` of `shape`, ready to broadcast against it.
  Value positionsAlong(Ints shape, int64_t axis);
  /// The slice at `position` of `axis`, without that axis.
  Value pick(Value value, int64_t axis, int64_t position);
  /// Joins equal shapes along a new `axis`.
  Value stack(ArrayRef<Value> values, int64_t axis);

  const Type boolean = rewriter.getI1Type();
  const Type u8 = rewriter.getIntegerType(8, /*isSigned=*/false);
  const Type i32 = rewriter.getI32Type();
  const Type i64 = rewriter.getI64Type();
  const Type f32 = rewriter.getF32Type();

private:
  Value reject() override { throw Rejected(); }
  std::string describeInput(int64_t index) const;
  HostTensor known(int64_t index);
  const onnx::AttributeProto &attributeOrDefault(StringRef name) const;

  GraphImporter &importer;
  Scope &scope;
  const onnx::NodeProto &proto;
  const onnx::OpSchema *schema;
  Items operands;
  llvm::StringMap<const onnx::AttributeProto *> attributes;
};

inline bool isFloat(Value value) { return mlir::isa<mlir::FloatType>(elementTypeOf(value)); }
inline int64_t product(Ints sizes) { return mlir::ShapedType::getNumElements(sizes); }
inline Shape range(int64_t first, int64_t last) { return llvm::to_vector(llvm::seq(first, last)); }

/// `list` with the `count` entries at `position` replaced by `entries`.
Shape spliced(Ints list, int64_t position, int64_t count, Ints entries);
Scalars spliced(Indices list, int64_t position, int64_t count, Indices entries);

/// Between the indices of an element of `shape` and its row-major position.
Scalar flatten(Indices indices, Ints shape);
Scalars unflatten(Scalar position, Ints shape);

} // namespace nnc::importer
