// What libonnx knows of an operator: its versions, its rules, and its definition as a function.
#pragma once

#include "compiler/onnx/Node.h"

#include <onnx/onnx_pb.h>

namespace nnc::importer {

/// ONNX's own domain has two names. This gives the empty one.
StringRef canonicalDomain(StringRef domain);
/// An operator's name with its domain in front, unless that is ONNX's own.
std::string qualifiedName(StringRef domain, StringRef name);

/// The newest version of ONNX's own operator set that libonnx describes.
int newestOpset();

/// Null for an operator that ONNX does not define.
const onnx::OpSchema *schemaOf(const onnx::NodeProto &node, int64_t opset);

/// Lowerings rely on the schema's element types, and would ignore an attribute that it lacks.
void checkAgainstSchema(const onnx::NodeProto &proto, const onnx::OpSchema &schema, Node &node);

/// Whether ONNX defines the operator by other operators, and that definition for one node.
bool isFunction(const onnx::OpSchema &schema);
onnx::FunctionProto bodyOf(const onnx::OpSchema &schema, Node &node);

} // namespace nnc::importer
