#include "compiler/onnx/Schemas.h"

#include "compiler/onnx/ElementTypes.h"
#include "compiler/onnx/Import.h"

#include <onnx/defs/schema.h>

using llvm::formatv;

namespace nnc::importer {
namespace {

/// What libonnx asks about a node in order to write its function body.
class BodyContext : public onnx::FunctionBodyBuildContext {
public:
  explicit BodyContext(const Node &node) : node(node), types(node.numInputs()) {
    for (auto [item, type] : llvm::zip(node.items(), types)) {
      if (item.sequence)
        type.mutable_sequence_type();
      if (!item.tensor)
        continue;
      onnx::TypeProto::Tensor *tensor = type.mutable_tensor_type();
      tensor->set_elem_type(onnxTypeOf(elementTypeOf(item.tensor)));
      onnx::TensorShapeProto *shape = tensor->mutable_shape();
      for (int64_t size : shapeOf(item.tensor))
        shape->add_dim()->set_dim_value(size);
    }
  }

  const onnx::AttributeProto *getAttribute(const std::string &name) const override {
    return node.findAttribute(name);
  }
  bool hasInput(int index) const override { return node.has(index); }
  bool hasOutput(int index) const override { return node.wants(index); }
  const onnx::TypeProto *getInputType(int index) const override {
    return node.has(index) ? &types[index] : nullptr;
  }

private:
  const Node &node;
  std::vector<onnx::TypeProto> types;
};

} // namespace

StringRef canonicalDomain(StringRef domain) { return domain == "ai.onnx" ? "" : domain; }

std::string qualifiedName(StringRef domain, StringRef name) {
  return canonicalDomain(domain).empty() ? name.str() : (domain + "." + name).str();
}

int newestOpset() {
  return onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map().at("").second;
}

/// Exporters use some operators before the opset that adopts them, and mean its first version.
const onnx::OpSchema *schemaOf(const onnx::NodeProto &node, int64_t opset) {
  std::string domain = canonicalDomain(node.domain()).str();
  int newest = newestOpset();
  for (auto version = static_cast<int>(std::clamp<int64_t>(opset, 1, newest)); version <= newest;
       ++version)
    if (const auto *schema = onnx::OpSchemaRegistry::Schema(node.op_type(), version, domain))
      return schema;
  return nullptr;
}

void checkAgainstSchema(const onnx::NodeProto &proto, const onnx::OpSchema &schema, Node &node) {
  if (const onnx::OpSchema *oldest = schemaOf(proto, kOldestOpset);
      oldest && schema.domain().empty() && oldest->since_version() > schema.since_version())
    node.fail(formatv("{0} of opset {1} is too old", proto.op_type(), node.opset()),
              formatv("convert the model to opset {0} or later with onnx.version_converter",
                      kOldestOpset));
  try {
    if (!schema.deprecated())
      schema.Verify(proto);
  } catch (const std::runtime_error &error) {
    node.fail(Twine("the node is not valid ONNX: ") + error.what());
  }

  llvm::StringMap<Type> bound;
  for (auto [index, item] : llvm::enumerate(node.items())) {
    if (!item.tensor || schema.inputs().empty())
      continue;
    const auto &formal = schema.inputs()[std::min(index, schema.inputs().size() - 1)];
    Type element = elementTypeOf(item.tensor);
    std::string name = "tensor(" + typeName(element) + ")";
    if (llvm::none_of(formal.GetTypes(), [&](const std::string *type) { return *type == name; }))
      node.fail(formatv("{0}'s input '{1}' cannot have the type {2}", proto.op_type(),
                        formal.GetName(), typeName(element)));
    Type first = bound.try_emplace(formal.GetTypeStr(), element).first->second;
    if (formal.GetIsHomogeneous() && first != element)
      node.fail(formatv("{0}'s inputs must have one type, but have {1} and {2}", proto.op_type(),
                        typeName(first), typeName(element)));
  }
}

bool isFunction(const onnx::OpSchema &schema) {
  return schema.HasFunction() || schema.HasContextDependentFunction();
}

onnx::FunctionProto bodyOf(const onnx::OpSchema &schema, Node &node) {
  onnx::FunctionProto body;
  try {
    if (schema.HasFunction())
      body = *schema.GetFunction();
    else if (!schema.BuildContextDependentFunction(BodyContext(node), body))
      node.fail("ONNX does not define " + schema.Name() + " for these inputs and attributes");
  } catch (const std::exception &error) {
    node.fail(Twine("the node is not valid ONNX: ") + error.what());
  }
  return body;
}

} // namespace nnc::importer
