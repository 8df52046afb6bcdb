// Walks a model's graphs and functions, and hands each node to its lowering.
#pragma once

#include "compiler/onnx/ModelFile.h"
#include "compiler/onnx/Node.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"

namespace nnc::importer {

using Opsets = google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>;

/// The model's graph or one call of a function, with the subgraphs inside it.
struct Frame {
  /// Zero if the domain is not imported.
  int64_t opsetOf(StringRef domain) const;

  const Opsets &opsets;
  const Frame *caller = nullptr;
  /// The call's attributes, to which the body's may refer.
  llvm::StringMap<const onnx::AttributeProto *> attributes = {};
  /// The name of the calling node.
  std::string name = {};
  /// Whether ONNX defines the function, so that its nodes' own names would mean nothing to a user.
  bool isStandard = false;
  /// Keeps alive a body that is not part of the model.
  std::shared_ptr<const void> owner = nullptr;
};

/// The names that one graph defines.
struct Scope {
  const Frame &frame;
  Scope *outer = nullptr;
  /// A name without an item belongs to a node or input that was rejected.
  llvm::StringMap<std::optional<Item>> items = {};
  llvm::StringMap<const onnx::TensorProto *> initializers = {};
  /// Results of nodes that the user gives instead.
  llvm::StringSet<> cuts = {};
};

/// Emits an error, and throws `Rejected`.
[[noreturn]] void fail(mlir::Location location, const Twine &message, const Twine &note = {});

/// After an error it carries on with what does not depend on it, so that one run reports them all.
class GraphImporter : private mlir::OpBuilder::Listener {
public:
  GraphImporter(const ModelFile &model, mlir::RewriterBase &rewriter);

  /// Imports those of `nodes` that `outputs` need, and returns the outputs.
  Items importNodes(const Nodes &nodes, ArrayRef<StringRef> outputs, Scope &scope,
                    mlir::Location location);
  Items importSubgraph(const onnx::GraphProto &graph, const Items &arguments, Scope &outer,
                       mlir::Location location);
  Value constant(const onnx::TensorProto &tensor, const Scope &scope, mlir::Location location);

  /// Counts `nodes` against the model's limit, and returns the count so far.
  int64_t spend(int64_t nodes, mlir::Location location);
  /// Emits one error for each operator that was met and has no lowering.
  void reportUnsupported();

  const ModelFile &model;
  mlir::RewriterBase &rewriter;
  /// Values that were found to depend on an input, which spares a second search.
  llvm::DenseSet<Value> runTimeValues;
  /// The operations that have gone into constants.
  double effort = 0;

private:
  void notifyOperationInserted(mlir::Operation *op, mlir::OpBuilder::InsertPoint) override;
  /// Like `fail`, but no further node is tried.
  [[noreturn]] void giveUp(mlir::Location location, const Twine &message, const Twine &note = {});
  std::optional<Item> lookUp(StringRef name, Scope &scope, mlir::Location location);
  Items importNode(const onnx::NodeProto &proto, Scope &scope);
  Items call(const onnx::FunctionProto &function, const Frame &frame, Node &node);
  Items expandStandard(const onnx::OpSchema &schema, const Frame &caller, Node &node);
  bool checkSupport(const onnx::NodeProto &proto, const Frame &frame);
  void checkSupportInside(const onnx::NodeProto &proto, const Frame &frame);

  llvm::StringMap<const onnx::FunctionProto *> functions;
  llvm::DenseMap<const onnx::TensorProto *, Value> constants;
  /// By operator, its nodes and their names.
  std::map<std::string, llvm::MapVector<const onnx::NodeProto *, std::string>> unsupported;
  llvm::DenseSet<const onnx::NodeProto *> searched;
  /// Frames' bodies stay until the import ends, since the members above point into them.
  std::vector<std::shared_ptr<onnx::FunctionProto>> expansions;
  int64_t nesting = 0;
  int64_t spent = 0;
  size_t weightBytes = 0;
  size_t constantBytes = 0;
  bool overLimit = false;
};

} // namespace nnc::importer
