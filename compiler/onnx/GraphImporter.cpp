#include "compiler/onnx/GraphImporter.h"

#include "compiler/onnx/NodeOrder.h"
#include "compiler/onnx/Operators.h"
#include "compiler/onnx/Schemas.h"
#include "dialects/graph/Effort.h"
#include "dialects/graph/Evaluate.h"
#include "llvm/Support/SaveAndRestore.h"

#include <onnx/defs/schema.h>

using namespace mlir;
using llvm::formatv;

namespace nnc::importer {
namespace {

std::string operatorOf(const onnx::NodeProto &node) {
  return qualifiedName(node.domain(), node.op_type());
}

std::string functionKey(const onnx::NodeProto &node) {
  return operatorOf(node) + ":" + node.overload();
}

std::string nameOf(const onnx::NodeProto &node, const Frame &frame) {
  if (frame.isStandard)
    return frame.name;
  return frame.caller ? frame.name + "/" + localName(node) : localName(node);
}

StringRef nameOf(const Node &node) { return cast<NameLoc>(node.location).getName(); }

} // namespace

void fail(Location location, const Twine &message, const Twine &note) {
  InFlightDiagnostic error = emitError(location, message);
  if (!note.isTriviallyEmpty())
    error.attachNote() << note;
  error.report();
  throw Rejected();
}

int64_t Frame::opsetOf(StringRef domain) const {
  for (const onnx::OperatorSetIdProto &opset : opsets)
    if (canonicalDomain(opset.domain()) == canonicalDomain(domain))
      return opset.version();
  return caller ? caller->opsetOf(domain) : 0;
}

GraphImporter::GraphImporter(const ModelFile &model, RewriterBase &rewriter)
    : model(model), rewriter(rewriter) {
  rewriter.setListener(this);
  for (const onnx::FunctionProto &function : model.proto.functions())
    functions[qualifiedName(function.domain(), function.name()) + ":" + function.overload()] =
        &function;
}

Items GraphImporter::importNodes(const Nodes &nodes, ArrayRef<StringRef> outputs, Scope &scope,
                                 Location location) {
  llvm::SaveAndRestore depth(nesting, nesting + 1);
  if (nesting > kMaxNesting)
    giveUp(location, "functions and subgraphs nest more than " + Twine(kMaxNesting) + " deep",
           "a function may not call itself");
  for (int index : schedule(nodes, outputs, scope.cuts)) {
    const onnx::NodeProto &node = nodes[index];
    std::optional<Items> results;
    try {
      results = importNode(node, scope);
    } catch (const Rejected &) {
      if (overLimit)
        throw;
    }
    for (auto [position, name] : llvm::enumerate(node.output()))
      if (!scope.cuts.contains(name))
        scope.items[name] = results ? std::optional((*results)[position]) : std::nullopt;
  }
  Items results;
  for (StringRef name : outputs) {
    std::optional<Item> item = lookUp(name, scope, location);
    if (!item)
      throw Rejected();
    results.push_back(*item);
  }
  return results;
}

Items GraphImporter::importSubgraph(const onnx::GraphProto &graph, const Items &arguments,
                                    Scope &outer, Location location) {
  Scope scope{outer.frame, &outer};
  for (const onnx::TensorProto &tensor : graph.initializer())
    scope.initializers[tensor.name()] = &tensor;
  if (graph.input_size() < std::ssize(arguments))
    fail(location, formatv("the subgraph takes {0} inputs, but is given {1}", graph.input_size(),
                           arguments.size()));
  for (auto [input, argument] : llvm::zip(graph.input(), arguments))
    scope.items[input.name()] = argument;
  SmallVector<StringRef> outputs;
  for (const onnx::ValueInfoProto &output : graph.output())
    outputs.push_back(output.name());
  return importNodes(graph.node(), outputs, scope, location);
}

std::optional<Item> GraphImporter::lookUp(StringRef name, Scope &scope, Location location) {
  if (name.empty())
    return Item();
  for (Scope *level = &scope; level; level = level->outer) {
    if (auto found = level->items.find(name); found != level->items.end())
      return found->second;
    if (const onnx::TensorProto *tensor = level->initializers.lookup(name))
      return Item(constant(*tensor, *level, location));
  }
  fail(location, "'" + name + "' is used, but no input, weight or earlier node defines it");
}

Value GraphImporter::constant(const onnx::TensorProto &tensor, const Scope &scope,
                              Location location) {
  if (Value known = constants.lookup(&tensor))
    return known;
  llvm::Expected<HostTensor> data = model.load(rewriter.getContext(), tensor, scope.frame.owner);
  if (!data)
    fail(location, "the constant '" + tensor.name() + "' " + toString(data.takeError()));
  weightBytes += data->getBytes().size();
  return constants[&tensor] = graph::Builder(rewriter, location).constant(*data);
}

Items GraphImporter::importNode(const onnx::NodeProto &proto, Scope &scope) {
  const Frame &frame = scope.frame;
  Location location = NameLoc::get(rewriter.getStringAttr(nameOf(proto, frame)));
  spend(1, location);
  if (!checkSupport(proto, frame))
    throw Rejected();
  Items operands;
  for (const std::string &name : proto.input()) {
    std::optional<Item> item = lookUp(name, scope, location);
    if (!item) {
      checkSupportInside(proto, frame);
      throw Rejected();
    }
    operands.push_back(*item);
  }

  const onnx::FunctionProto *function = functions.lookup(functionKey(proto));
  const onnx::OpSchema *schema =
      function ? nullptr : schemaOf(proto, frame.opsetOf(proto.domain()));
  Node node(*this, scope, proto, schema, location, std::move(operands));
  if (schema)
    checkAgainstSchema(proto, *schema, node);

  Items results;
  if (function) {
    Frame callee{function->opset_import(), &frame};
    callee.name = nameOf(node);
    for (const onnx::AttributeProto &fallback : function->attribute_proto())
      callee.attributes[fallback.name()] = &fallback;
    for (const onnx::AttributeProto &attribute : proto.attribute())
      if (const onnx::AttributeProto *given = node.findAttribute(attribute.name()))
        callee.attributes[attribute.name()] = given;
    results = call(*function, callee, node);
  } else if (const Operator *row = findOperator(operatorOf(proto))) {
    results = row->lower(node);
  } else if (schema) {
    results = expandStandard(*schema, frame, node);
  }

  results.resize(node.numOutputs());
  for (auto [index, result] : llvm::enumerate(results)) {
    if (!result && node.wants(static_cast<int64_t>(index)))
      node.fail(formatv("output {0} of {1} is not supported", index, proto.op_type()));
  }
  return results;
}

Items GraphImporter::call(const onnx::FunctionProto &function, const Frame &frame, Node &node) {
  Scope scope{frame};
  for (int index = 0; index < function.input_size(); ++index)
    scope.items[function.input(index)] = node.has(index) ? node.items()[index] : Item();
  SmallVector<StringRef> outputs;
  for (int index = 0; index < function.output_size(); ++index)
    outputs.push_back(node.wants(index) ? StringRef(function.output(index)) : "");
  return importNodes(function.node(), outputs, scope, node.location);
}

Items GraphImporter::expandStandard(const onnx::OpSchema &schema, const Frame &caller, Node &node) {
  auto body = expansions.emplace_back(std::make_shared<onnx::FunctionProto>(bodyOf(schema, node)));
  Frame frame{body->opset_import(), &caller};
  frame.name = nameOf(node);
  frame.isStandard = true;
  frame.owner = body;
  for (const auto &[name, attribute] : schema.attributes())
    if (const onnx::AttributeProto *given = node.findAttribute(name))
      frame.attributes[name] = given;
    else if (attribute.default_value.has_type())
      frame.attributes[name] = &attribute.default_value;
  return call(*body, frame, node);
}

void GraphImporter::notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) {
  auto constant = dyn_cast<ConstantOp>(op);
  if (!constant)
    return;
  constantBytes += byteSize(tensorType(constant));
  // The builder puts a fold's result after its op, and then erases that.
  if (auto folded = dyn_cast_if_present<TensorOp>(op->getPrevNode()); folded && shouldFold(folded))
    effort += effortOf(folded);
}

void GraphImporter::giveUp(Location location, const Twine &message, const Twine &note) {
  overLimit = true;
  fail(location, message, note);
}

int64_t GraphImporter::spend(int64_t nodes, Location location) {
  spent += nodes;
  if (spent > kMaxNodes)
    giveUp(location, "the model has over " + Twine(kMaxNodes) +
                         " nodes once its functions are expanded and its loops unrolled");
  if (constantBytes > kMaxConstantBytes + kMaxWeightCopies * weightBytes)
    giveUp(location, "the model computes over " + Twine(kMaxConstantBytes >> 20) +
                         " MiB of constants beyond its own weights");
  if (effort > static_cast<double>(kMaxTotalEffort + kMaxEffortPerByte * weightBytes))
    giveUp(location,
           "the model's constants take over " + Twine(kMaxTotalEffort) + " operations to work out",
           "compute them before exporting, and store them as weights");
  return spent;
}

bool GraphImporter::checkSupport(const onnx::NodeProto &proto, const Frame &frame) {
  if (functions.contains(functionKey(proto)))
    return true;
  const onnx::OpSchema *schema = schemaOf(proto, frame.opsetOf(proto.domain()));
  if (findOperator(operatorOf(proto)) || (schema && isFunction(*schema)))
    return true;
  unsupported[operatorOf(proto)].try_emplace(&proto, nameOf(proto, frame));
  return false;
}

/// For a node that cannot be imported, since an earlier one failed.
void GraphImporter::checkSupportInside(const onnx::NodeProto &proto, const Frame &frame) {
  llvm::SaveAndRestore depth(nesting, nesting + 1);
  if (nesting > kMaxNesting || !searched.insert(&proto).second)
    return;
  auto search = [&](const Nodes &nodes) {
    for (const onnx::NodeProto &inner : nodes)
      if (checkSupport(inner, frame))
        checkSupportInside(inner, frame);
  };
  for (const onnx::AttributeProto &attribute : proto.attribute())
    search(attribute.g().node());
  if (const onnx::FunctionProto *function = functions.lookup(functionKey(proto)))
    search(function->node());
}

void GraphImporter::reportUnsupported() {
  constexpr size_t kListed = 8;
  for (const auto &[name, nodes] : unsupported) {
    const auto &[first, firstName] = nodes.front();
    InFlightDiagnostic error = emitError(NameLoc::get(rewriter.getStringAttr(firstName)))
                               << "unsupported operator '" << name << "'";
    SmallVector<std::string> others;
    for (const auto &other : nodes.getArrayRef().drop_front().take_front(kListed))
      others.push_back("'" + other.second + "'");
    if (nodes.size() > kListed + 1)
      others.push_back(formatv("and {0} more", nodes.size() - kListed - 1));
    if (!others.empty())
      error.attachNote() << "other nodes that use it: " << llvm::join(others, ", ");
    if (name != "NonMaxSuppression") {
      error.attachNote() << "docs/operators.md lists the operators; -output NAME cuts the model at "
                            "an earlier tensor";
      continue;
    }
    llvm::SetVector<StringRef> cuts;
    for (const onnx::NodeProto *node : llvm::make_first_range(nodes))
      for (int index = 0; index < std::min(node->input_size(), 2); ++index)
        cuts.insert(node->input(index));
    error.attachNote() << "its size depends on the data, so run it on the host, and cut the model "
                          "before it with: -output "
                       << llvm::join(cuts, " -output ");
  }
}

} // namespace nnc::importer
