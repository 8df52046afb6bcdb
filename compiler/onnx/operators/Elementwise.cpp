// Operators that compute each element from the matching elements of their inputs.
#include "compiler/onnx/ElementTypes.h"
#include "compiler/onnx/operators/Activations.h"
#include "compiler/onnx/operators/Shared.h"

#include <numbers>

namespace nnc::importer {

namespace math = mlir::math;

Scalar saturate(Scalar x, Type type) {
  if (auto real = mlir::dyn_cast<mlir::FloatType>(type)) {
    double largest = llvm::APFloat::getLargest(real.getFloatSemantics()).convertToDouble();
    return clamp(x, -largest, largest);
  }
  unsigned bits = type.getIntOrFloatBitWidth();
  if (type.isUnsignedInteger())
    return clamp(x, 0, static_cast<double>(llvm::maxUIntN(bits)));
  return clamp(x, llvm::minIntN(bits), llvm::maxIntN(bits));
}

Scalar castToFloat(Node &node, Scalar x, Type type) {
  unsigned bits = type.getIntOrFloatBitWidth();
  bool saturates = bits < 8 || (bits == 8 && node.getInt("saturate", 1));
  return (saturates ? saturate(x.toFloat(), type) : x).roundedTo(type);
}

Value where(Node &node, Value condition, Value whenTrue, Value whenFalse) {
  if (whenTrue == whenFalse && sizeOf(condition) == 1 && rankOf(condition) <= rankOf(whenTrue))
    return whenTrue;
  return node.map({condition, whenTrue, whenFalse}, elementTypeOf(whenTrue), graph::select);
}

namespace {

using Binary = Scalar (*)(Scalar, Scalar);

Lowering unary(Scalar (*formula)(Scalar)) {
  return [=](Node &node) { return node.map({node.input(0)}, formula); };
}

/// For a formula that reads the node's attributes.
Lowering unary(Scalar (*formula)(Node &, Scalar)) {
  return [=](Node &node) {
    return node.map({node.input(0)}, [&](Scalar x) { return formula(node, x); });
  };
}

Lowering activation(StringRef name) {
  return [=](Node &node) { return applyActivation(node, name, node.input(0)); };
}

/// Takes any number of inputs, from left to right.
Lowering chain(Binary formula) {
  return [=](Node &node) {
    Value result = node.input(0);
    for (int64_t index = 1; index < node.numInputs(); ++index)
      result = node.map({result, node.input(index)}, formula);
    return result;
  };
}

Lowering comparison(Binary formula) {
  return
      [=](Node &node) { return node.map({node.input(0), node.input(1)}, node.boolean, formula); };
}

Scalar gelu(Scalar x) { return 0.5 * x * (1 + erf(x * (1 / std::numbers::sqrt2))); }

Scalar tanhGelu(Scalar x) {
  return 0.5 * x * (1 + tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

/// Microsoft's GELUs, which first add a bias if they have one.
Lowering biased(Scalar (*formula)(Scalar)) {
  return [=](Node &node) {
    return node.map({node.has(1) ? node.add(node.input(0), node.input(1)) : node.input(0)},
                    formula);
  };
}

Scalar chosenGelu(Node &node, Scalar x) {
  return node.getChoice("approximate", {"none", "tanh"}) == "tanh" ? tanhGelu(x) : gelu(x);
}

Scalar selu(Node &node, Scalar x) {
  return node.getFloat("gamma") * elu(x, node.getFloat("alpha"));
}

Scalar celu(Node &node, Scalar x) {
  double alpha = node.getFloat("alpha");
  return max(x, 0) + min(0, alpha * expm1(x / alpha));
}

Scalar shrink(Node &node, Scalar x) {
  double limit = node.getFloat("lambd");
  double bias = node.getFloat("bias");
  return select(x < -limit, x + bias, select(x > limit, x - bias, 0));
}

/// Exact, by repeated squaring. Beyond 63 only 0, 1 and -1 do not overflow, so parity is enough.
Scalar integerPower(Scalar base, Scalar exponent) {
  Scalar bits = select((exponent < 0) | (exponent > 63), 62 + (exponent & 1), exponent).toInt();
  Scalar result = 1;
  Scalar square = base;
  for (int bit = 1; bit < 64; bit *= 2, square = square * square)
    result = select(bits & bit, result * square, result);
  return select((exponent < 0) & (abs(base) != 1), 0, result);
}

Items power(Node &node) {
  return node.map({node.input(0), node.input(1)}, [](Scalar base, Scalar exponent) {
    if (base.isFloat())
      return pow(base, exponent);
    if (!exponent.isFloat())
      return integerPower(base, exponent);
    return select(exponent == floor(exponent), integerPower(base, exponent.toInt()),
                  pow(base, exponent).to(base.getElementType()));
  });
}

Items modulo(Node &node) {
  return node.map({node.input(0), node.input(1)}, [&](Scalar a, Scalar b) {
    Scalar rest = a % b;
    return node.getFlag("fmod") ? rest
                                : select((rest != 0) & ((rest < 0) != (b < 0)), rest + b, rest);
  });
}

Items shift(Node &node) {
  bool left = node.getChoice("direction", {"LEFT", "RIGHT"}) == "LEFT";
  return node.map({node.input(0), node.input(1)}, [&](Scalar x, Scalar count) {
    unsigned bits = x.getElementType().getIntOrFloatBitWidth();
    Scalar safe = count & (bits - 1);
    return select(count < bits, left ? x << safe : x >> safe, 0);
  });
}

Items mean(Node &node) {
  Values terms = node.inputs();
  Value total = node.convert(terms[0], node.f32);
  for (Value term : llvm::drop_begin(terms))
    total = node.add(total, term);
  return node.map({total}, elementTypeOf(terms[0]), [&](Scalar x) { return x / terms.size(); });
}

Items clip(Node &node) {
  Value x = node.input(0);
  if (node.opset() < 11)
    return node.map({x}, [&](Scalar value) {
      return clamp(value, node.getFloat("min"), node.getFloat("max"));
    });
  if (node.has(1) && node.has(2))
    return node.map({x, node.scalarInput(1), node.scalarInput(2)}, graph::clamp);
  if (node.has(1))
    return node.map({x, node.scalarInput(1)}, graph::max);
  return node.has(2) ? node.map({x, node.scalarInput(2)}, graph::min) : x;
}

Items detectInfinity(Node &node) {
  return node.map({node.input(0)}, node.boolean, [&](Scalar x) {
    return isInf(x) &
           (select(x > 0, node.getFlag("detect_positive"), node.getFlag("detect_negative")) != 0);
  });
}

Value cast(Node &node, Type type) {
  Value x = node.input(0);
  if (elementTypeOf(x) == type || !mlir::isa<mlir::FloatType>(type))
    return node.convert(x, type);
  return node.map({x}, type, [&](Scalar value) { return castToFloat(node, value, type); });
}

Items bitCast(Node &node) {
  Value x = node.input(0);
  Type from = elementTypeOf(x);
  Type to = node.getType("to");
  node.require(storageBits(from) == storageBits(to), "BitCast needs two types of one width");
  auto isExact = [](Type type) { return type.isInteger() || type.isF32(); };
  node.require(from == to || (isExact(from) && isExact(to)),
               "BitCast from " + typeName(from) + " to " + typeName(to) + " is not supported");
  return node.map({x}, to, [&](Scalar value) {
    return from.isF32() || to.isF32() ? value.bitcast(to) : value;
  });
}

} // namespace

Operators elementwiseOperators() {
  using S = Scalar;
  return {
      {"Abs", unary(graph::abs)},
      {"Acos", unary(apply<math::AcosOp>)},
      {"Acosh", unary(apply<math::AcoshOp>)},
      {"Add", chain(operator+)},
      {"And", chain(operator&)},
      {"Asin", unary(apply<math::AsinOp>)},
      {"Asinh", unary(apply<math::AsinhOp>)},
      {"Atan", unary(apply<math::AtanOp>)},
      {"Atanh", unary(apply<math::AtanhOp>)},
      {"BitCast", bitCast, "between integers, and between float and 32-bit integers"},
      {"BitShift", shift},
      {"BitwiseAnd", chain(operator&)},
      {"BitwiseNot", unary(operator~)},
      {"BitwiseOr", chain(operator|)},
      {"BitwiseXor", chain(operator^)},
      {"Cast", [](Node &n) { return cast(n, n.getType("to")); }},
      {"CastLike", [](Node &n) { return cast(n, elementTypeOf(n.input(1))); }},
      {"Ceil", unary(graph::ceil)},
      {"Celu", unary(celu)},
      {"Clip", clip},
      {"Cos", unary(graph::cos)},
      {"Cosh", unary(apply<math::CoshOp>)},
      {"Div", chain(operator/)},
      {"Elu", activation("Elu")},
      {"Equal", comparison(operator==)},
      {"Erf", unary(graph::erf)},
      {"Exp", unary(graph::exp)},
      {"Floor", unary(graph::floor)},
      {"Gelu", unary(chosenGelu)},
      {"Greater", comparison(operator>)},
      {"GreaterOrEqual", comparison(operator>=)},
      {"HardSigmoid", activation("HardSigmoid")},
      {"HardSwish", unary([](S x) { return x * clamp(x * (1.0 / 6) + 0.5, 0, 1); })},
      {"IsInf", detectInfinity},
      {"IsNaN", [](Node &n) { return n.map({n.input(0)}, n.boolean, isNan); }},
      {"LeakyRelu", activation("LeakyRelu")},
      {"Less", comparison(operator<)},
      {"LessOrEqual", comparison(operator<=)},
      {"Log", unary(graph::log)},
      {"Max", chain(graph::max)},
      {"Mean", mean},
      {"Min", chain(graph::min)},
      {"Mish", unary([](S x) { return x * tanh(softplus(x)); })},
      {"Mod", modulo},
      {"Mul", chain(operator*)},
      {"Neg", unary([](S x) { return -x; })},
      {"Not", unary(operator~)},
      {"Or", chain(operator|)},
      {"Pow", power},
      {"PRelu", chain(leakyRelu)},
      {"Reciprocal", unary([](S x) { return 1 / x; })},
      {"Relu", activation("Relu")},
      {"Round", unary(roundEven)},
      {"Selu", unary(selu)},
      {"Shrink", unary(shrink)},
      {"Sigmoid", unary(sigmoid)},
      {"Sign", unary([](S x) { return select(x > 0, 1, select(x < 0, -1, x)); })},
      {"Sin", unary(graph::sin)},
      {"Sinh", unary(apply<math::SinhOp>)},
      {"Softplus", unary(softplus)},
      {"Softsign", activation("Softsign")},
      {"Sqrt", unary(graph::sqrt)},
      {"Sub", chain(operator-)},
      {"Sum", chain(operator+)},
      {"Swish", unary([](Node &n, S x) { return x * sigmoid(n.getFloat("alpha") * x); })},
      {"Tan", unary(apply<math::TanOp>)},
      {"Tanh", unary(graph::tanh)},
      {"ThresholdedRelu", activation("ThresholdedRelu")},
      {"Where", [](Node &n) { return where(n, n.input(0), n.input(1), n.input(2)); }},
      {"Xor", chain(operator^)},
      {"com.microsoft.BiasGelu", biased(gelu)},
      {"com.microsoft.FastGelu", biased(tanhGelu)},
      {"com.microsoft.Gelu", unary(gelu)},
      {"com.microsoft.QuickGelu",
       unary([](Node &n, S x) { return x * sigmoid(n.getFloat("alpha", 1.702) * x); })},
  };
}

} // namespace nnc::importer
