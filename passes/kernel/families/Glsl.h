// How shaders spell types, and the ways to combine two elements.
#pragma once

#include "dialects/graph/Graph.h"

namespace nnc::kernel {

/// The type of one value, and of four, of a compute type.
inline llvm::StringRef glslScalar(mlir::Type computeType) {
  if (mlir::isa<mlir::FloatType>(computeType))
    return "float";
  if (computeType.isInteger(1))
    return "bool";
  return computeType.isInteger(64) ? "ivec2" : "int";
}

inline llvm::StringRef glslVector(mlir::Type computeType) {
  if (mlir::isa<mlir::FloatType>(computeType))
    return "vec4";
  return computeType.isInteger(64) ? "ivec2[4]" : "ivec4";
}

/// The function of include/math.glsl or include/int64.glsl.
inline std::string glslCombiner(graph::Combiner kind, mlir::Type element) {
  using enum graph::Combiner;
  bool isFloat = mlir::isa<mlir::FloatType>(element);
  std::string name;
  if (kind == Min || kind == Max) {
    name = kind == Min ? "op_min" : "op_max";
    name += isFloat ? "imumf" : element.isUnsignedInteger() ? "ui" : "si";
  } else {
    name = kind == Product ? "op_mul" : "op_add";
    name += isFloat ? "f" : "i";
  }
  return element.isInteger(64) ? name + "_i64" : name;
}

/// The SCALAR that changes no sum or product.
inline llvm::StringRef glslIdentity(graph::Combiner kind, mlir::Type element) {
  if (kind != graph::Combiner::Product)
    return "SCALAR(0)";
  return element.isInteger(64) ? "ivec2(1, 0)" : "SCALAR(1)";
}

} // namespace nnc::kernel
