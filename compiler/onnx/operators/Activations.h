// Activations that are operators, or that an attribute names, as in recurrent layers and ONNX
// Runtime's fused operators.
#pragma once

#include "compiler/onnx/Node.h"

namespace nnc::importer {

Scalar sigmoid(Scalar x);
Scalar softplus(Scalar x);
Scalar leakyRelu(Scalar x, Scalar slope);
Scalar elu(Scalar x, double alpha);

struct Activation {
  StringRef name;
  Scalar (*apply)(Scalar x, double alpha, double beta);
  /// Defaults, for those that take the parameter.
  std::optional<double> alpha = std::nullopt;
  std::optional<double> beta = std::nullopt;
};

Activation findActivation(Node &node, StringRef name);

/// Applies one with the node's attributes `alpha` and `beta`.
Value applyActivation(Node &node, StringRef name, Value input);

/// Applies the one that the attribute `activation` names, if there is one.
Value applyFusedActivation(Node &node, Value input);

} // namespace nnc::importer
