#include "compiler/onnx/operators/Activations.h"

namespace nnc::importer {

Scalar sigmoid(Scalar x) { return 1 / (1 + exp(-x)); }
Scalar softplus(Scalar x) { return max(x, 0) + log1p(exp(-abs(x))); }
Scalar leakyRelu(Scalar x, Scalar slope) { return select(x < 0, slope * x, x); }
Scalar elu(Scalar x, double alpha) { return select(x < 0, alpha * expm1(x), x); }

static const Activation kActivations[] = {
    {"Relu", [](Scalar x, double, double) { return max(x, 0); }},
    {"Tanh", [](Scalar x, double, double) { return tanh(x); }},
    {"Sigmoid", [](Scalar x, double, double) { return sigmoid(x); }},
    {"Affine", [](Scalar x, double a, double b) { return a * x + b; }, 1, 0},
    {"LeakyRelu", [](Scalar x, double a, double) { return leakyRelu(x, a); }, 0.01},
    {"ThresholdedRelu", [](Scalar x, double a, double) { return select(x > a, x, 0); }, 1},
    {"ScaledTanh", [](Scalar x, double a, double b) { return a * tanh(b * x); }, 1, 1},
    {"HardSigmoid", [](Scalar x, double a, double b) { return clamp(a * x + b, 0, 1); }, 0.2, 0.5},
    {"Clip", [](Scalar x, double a, double b) { return clamp(x, a, b); }, -INFINITY, INFINITY},
    {"Elu", [](Scalar x, double a, double) { return elu(x, a); }, 1},
    {"Softsign", [](Scalar x, double, double) { return x / (1 + abs(x)); }},
    {"Softplus", [](Scalar x, double, double) { return softplus(x); }},
};

Activation findActivation(Node &node, StringRef name) {
  const auto *found = llvm::find_if(
      kActivations, [&](const Activation &known) { return known.name.equals_insensitive(name); });
  node.require(found != std::end(kActivations), "there is no activation '" + name + "'");
  return *found;
}

Value applyActivation(Node &node, StringRef name, Value input) {
  Activation activation = findActivation(node, name);
  double alpha = node.getFloat("alpha", activation.alpha.value_or(0));
  double beta = node.getFloat("beta", activation.beta.value_or(0));
  return node.map({input}, [&](Scalar x) { return activation.apply(x, alpha, beta); });
}

Value applyFusedActivation(Node &node, Value input) {
  if (!node.hasAttribute("activation"))
    return input;
  Activation activation = findActivation(node, node.getString("activation"));
  // A convolution lists the parameters, and a matrix product names them.
  std::vector<double> parameters = node.getFloats("activation_params");
  double alpha = !parameters.empty()
                     ? parameters[0]
                     : node.getFloat("activation_alpha", activation.alpha.value_or(0));
  double beta = parameters.size() > 1
                    ? parameters[1]
                    : node.getFloat("activation_beta", activation.beta.value_or(0));
  return node.map({input}, [&](Scalar x) { return activation.apply(x, alpha, beta); });
}

} // namespace nnc::importer
