// Quantised operators. Their integer arithmetic is exact, and large weights keep their narrow type.
#include "compiler/onnx/operators/Activations.h"
#include "compiler/onnx/operators/Shared.h"

namespace nnc::importer {
namespace {

/// Input `index` as a scalar, or with its one axis at `axis` of `rank`. An absent one is null.
Value parameter(Node &node, int64_t index, int64_t axis = 0, int64_t rank = 0) {
  if (!node.has(index))
    return nullptr;
  Value value = node.input(index);
  if (sizeOf(value) == 1 || rank == 0)
    return node.scalarInput(index);
  return rankOf(value) == 1 ? node.alignAt(value, node.axis(axis, rank), rank) : value;
}

/// Repeats each entry of `values` for a block of `block` elements along `axis` of `shape`.
Value spreadOverBlocks(Node &node, Value values, Ints shape, int64_t axis, int64_t block) {
  Shape expected = spliced(shape, axis, 1, llvm::divideCeilSigned(shape[axis], block));
  node.require(Shape(shapeOf(values)) == expected,
               "scales and zero points must have the shape " + describe(expected));
  return node.generate(shape, elementTypeOf(values), [&](Indices at) {
    return read(values, spliced(at, axis, 1, at[axis] / block));
  });
}

/// The scale or zero point of QuantizeLinear or DequantizeLinear, ready to broadcast.
Value linearParameter(Node &node, int64_t index) {
  Ints shape = shapeOf(node.input(0));
  int64_t block = node.checkedSize(node.getInt("block_size"), "'block_size'", 0);
  int64_t axis = node.getInt("axis", 1);
  if (!node.has(index))
    return nullptr;
  if (block == 0)
    return node.within(parameter(node, index, shape.size() == 1 ? 0 : axis, std::ssize(shape)),
                       node.input(0));
  return spreadOverBlocks(node, node.input(index), shape, node.axis(axis, std::ssize(shape)),
                          block);
}

Value dequantize(Node &node, Value x, Value scale, Value zero, Type type) {
  if (!zero)
    return node.map({x, scale}, type, std::multiplies());
  return node.map({x, scale, zero}, type, [](Scalar q, Scalar s, Scalar z) { return (q - z) * s; });
}

Scalar roundAndShift(Scalar x, Scalar zero, Type type) {
  return saturate(roundEven(x) + zero, type);
}

Value quantize(Node &node, Value x, Value scale, Value zero, Type type) {
  Type precision = node.getType("precision", isFloat(scale) ? elementTypeOf(scale) : node.f32);
  return node.map({x, scale, zero ? zero : node.fill(0, {}, node.i32)}, type,
                  [&](Scalar value, Scalar s, Scalar z) {
                    Scalar ratio = (value.toFloat() / s).roundedTo(precision);
                    if (type.isInteger())
                      return roundAndShift(ratio, z, type);
                    return castToFloat(node, zero ? ratio + z : ratio, type);
                  });
}

Items quantizeLinear(Node &node) {
  Value scale = linearParameter(node, 1);
  Value zero = linearParameter(node, 2);
  Type type = node.getType("output_dtype", zero ? elementTypeOf(zero) : node.u8);
  return quantize(node, node.input(0), scale, zero, type);
}

Items dequantizeLinear(Node &node) {
  Value scale = linearParameter(node, 1);
  return dequantize(node, node.input(0), scale, linearParameter(node, 2),
                    node.getType("output_dtype", elementTypeOf(scale)));
}

Items dynamicQuantizeLinear(Node &node) {
  Value x = node.input(0);
  Shape axes = range(0, rankOf(x));
  Value least = node.reshape(node.reduce(x, Combiner::Min, axes), {});
  Value greatest = node.reshape(node.reduce(x, Combiner::Max, axes), {});
  Value scale = node.map({least, greatest}, [](Scalar low, Scalar high) {
    Scalar span = max(high, 0) - min(low, 0);
    return select(span == 0, 1, span / 255);
  });
  Value zero = node.map({least, scale}, node.u8, [&](Scalar low, Scalar s) {
    return roundAndShift(-min(low, 0) / s, 0, node.u8);
  });
  return {quantize(node, x, scale, zero, node.u8), scale, zero};
}

/// 8-bit values less their zero point, which needs nine bits.
Value centred(Node &node, Value x, Value zero) {
  node.require(elementTypeOf(x).isInteger(8), "only 8-bit integers are supported here");
  Type wider = node.rewriter.getI16Type();
  return zero ? node.map({x, zero}, wider, std::minus()) : node.convert(x, wider);
}

/// A parameter of a matrix product: one for each row of the left side, or column of the right.
Value rowParameter(Node &node, int64_t index) { return parameter(node, index, 0, 2); }
Value columnParameter(Node &node, int64_t index) { return parameter(node, index, 0, 1); }

Value integerProduct(Node &node, int64_t a, int64_t aZero, int64_t b, int64_t bZero) {
  Value lhs = centred(node, node.input(a), rowParameter(node, aZero));
  return matrixProduct(node, lhs, centred(node, node.input(b), columnParameter(node, bZero)));
}

Value integerConv(Node &node, int64_t x, int64_t xZero, int64_t w, int64_t wZero) {
  Value input = centred(node, node.input(x), parameter(node, xZero));
  Value weights = node.input(w);
  return convolve(node, input, centred(node, weights, parameter(node, wZero, 0, rankOf(weights))));
}

/// Exact sums as the output whose scale and zero point are inputs `index` and `index + 1`.
Value requantize(Node &node, Value sums, Value lhsScale, Value rhsScale, int64_t index) {
  Value factor = node.map({lhsScale, rhsScale, node.scalarInput(index)}, node.f32,
                          [](Scalar a, Scalar b, Scalar y) { return a * b / y; });
  Value zero = node.scalarInput(index + 1);
  Type type = elementTypeOf(zero);
  return node.map({sums, factor, zero}, type, [&](Scalar total, Scalar f, Scalar z) {
    return roundAndShift(total * f, z, type);
  });
}

Items quantizedMatMul(Node &node) {
  Value sums = integerProduct(node, 0, 2, 3, 5);
  Value lhsScale = rowParameter(node, 1);
  return requantize(node, sums, lhsScale, columnParameter(node, 4), 6);
}

Items quantizedConv(Node &node) {
  Value sums = integerConv(node, 0, 2, 3, 5);
  int64_t rank = rankOf(sums);
  if (node.has(8))
    sums = node.add(sums, node.alignAt(node.input(8, 1), 1, rank));
  Value inputScale = node.scalarInput(1);
  return requantize(node, sums, inputScale, parameter(node, 4, 1, rank), 6);
}

Items quantizedGemm(Node &node) {
  Value a = node.input(0, 2);
  bool transposed = node.getFlag("transB");
  a = centred(node, node.getFlag("transA") ? swapAxes(node, a, 0, 1) : a, parameter(node, 2));
  Value b = centred(node, node.input(3, 2), parameter(node, 5, transposed ? 0 : 1, 2));
  Value sums = node.matmul(a, b, transposed);
  if (node.has(6))
    sums = node.add(sums, node.input(6));
  Value scale =
      node.map({node.scalarInput(1)}, [&](Scalar s) { return s * node.getFloat("alpha", 1); });
  if (node.has(7))
    return requantize(node, sums, scale, columnParameter(node, 4), 7);
  return dequantize(node, sums, node.multiply(scale, columnParameter(node, 4)), nullptr, node.f32);
}

/// An integer product as floats. Input `bias` is added if there is one.
Value scaledSums(Node &node, Value sums, Value lhsScale, Value rhsScale, int64_t bias) {
  Value result =
      dequantize(node, sums, node.multiply(lhsScale, rhsScale), nullptr, elementTypeOf(rhsScale));
  return node.has(bias) ? node.add(result, node.input(bias)) : result;
}

Items integerMatMulToFloat(Node &node) {
  Value sums = integerProduct(node, 0, 4, 1, 5);
  Value lhsScale = rowParameter(node, 2);
  node.require(node.has(2) && node.has(3), "both scales are needed");
  return scaledSums(node, sums, lhsScale, columnParameter(node, 3), 6);
}

Items dynamicQuantizeMatMul(Node &node) {
  node.require(node.has(2), "the weights' scale is needed");
  Items quantized = dynamicQuantizeLinear(node);
  Value lhs = centred(node, quantized[0].tensor, quantized[2].tensor);
  Value sums = matrixProduct(node, lhs, centred(node, node.input(1), columnParameter(node, 3)));
  return scaledSums(node, sums, quantized[1].tensor, columnParameter(node, 2), 4);
}

// Microsoft's other QLinear operators are float operators between two conversions.

/// The float value of input `index`, whose scale and zero point follow it.
Value realInput(Node &node, int64_t index) {
  Value scale = node.scalarInput(index + 1);
  return dequantize(node, node.input(index), scale, parameter(node, index + 2), node.f32);
}

Value quantizedOutput(Node &node, Value real, int64_t scaleIndex, int64_t likeInput = 0) {
  Value scale = node.scalarInput(scaleIndex);
  return quantize(node, real, scale, parameter(node, scaleIndex + 1),
                  elementTypeOf(node.input(likeInput)));
}

Lowering quantizedPool(Value (*compute)(Node &, Value)) {
  return [=](Node &node) {
    node.require(!node.getFlag("channels_last"), "'channels_last' is not supported");
    return quantizedOutput(node, compute(node, realInput(node, 0)), 3);
  };
}

Lowering quantizedBinary(Scalar (*formula)(Scalar, Scalar)) {
  return [=](Node &node) {
    return quantizedOutput(node, node.map({realInput(node, 0), realInput(node, 3)}, formula), 6);
  };
}

Items quantizedConcat(Node &node) {
  Values parts;
  for (int64_t index = 2; parts.empty() || index < node.numInputs(); index += 3)
    parts.push_back(quantizedOutput(node, realInput(node, index), 0, 2));
  return node.concat(parts, node.axis(node.getInt("axis"), rankOf(parts[0])));
}

Value globalAverage(Node &node, Value x) { return reduceSpatial(node, x, Combiner::Mean); }

Lowering quantizedActivation(StringRef name) {
  return [=](Node &node) {
    return quantizedOutput(node, applyActivation(node, name, realInput(node, 0)), 3);
  };
}

/// A product with weights [N, K] of a few bits each, packed in bytes and scaled block by block.
Items packedMatMul(Node &node) {
  int64_t depth = node.checkedSize(node.getInt("K"), "'K'");
  int64_t width = node.checkedSize(node.getInt("N"), "'N'");
  int64_t block = node.checkedSize(node.getInt("block_size"), "'block_size'");
  int64_t bits = node.getInt("bits", 4);
  node.require((bits == 2 || bits == 4 || bits == 8) && !node.has(4),
               "only 2, 4 or 8 bits, without group indices, are supported");
  int64_t blocks = llvm::divideCeilSigned(depth, block);
  int64_t perByte = 8 / bits;
  auto rows = [&](int64_t index, int64_t count) {
    bool packed = !isFloat(node.input(index));
    return node.reshape(node.input(index),
                        {width, packed ? llvm::divideCeilSigned(count, perByte) : count});
  };
  auto entry = [&](Value table, Scalar row, Scalar i) {
    if (isFloat(table))
      return read(table, {row, i});
    // Scaling a code that is masked in place is free, where shifting it down is not.
    Scalar shift = i % perByte * bits;
    Scalar masked = read(table, {row, i / perByte}).toInt() & (Scalar((1 << bits) - 1) << shift);
    return masked.toFloat() * ((127 - shift) << 23).bitcast(node.f32);
  };
  Value x = node.inputOfRankAtLeast(0, 2);
  Value codes = rows(1, blocks * block);
  Value scales = rows(2, blocks);
  Value zeros = node.has(3) ? rows(3, blocks) : nullptr;
  Value weights = node.generate({width, depth}, elementTypeOf(x), [&](Indices at) {
    Scalar zero = zeros ? entry(zeros, at[0], at[1] / block) : Scalar(1 << (bits - 1));
    return (entry(codes, at[0], at[1]) - zero) * entry(scales, at[0], at[1] / block);
  });
  Value result = node.matmul(x, weights, /*transposeRhs=*/true);
  return node.has(5) ? node.add(result, node.input(5)) : result;
}

} // namespace

Operators quantizationOperators() {
  return {
      {"ConvInteger", [](Node &n) { return integerConv(n, 0, 2, 1, 3); }},
      {"DequantizeLinear", dequantizeLinear},
      {"DynamicQuantizeLinear", dynamicQuantizeLinear},
      {"MatMulInteger", [](Node &n) { return integerProduct(n, 0, 2, 1, 3); }},
      {"QLinearConv", quantizedConv},
      {"QLinearMatMul", quantizedMatMul, "8-bit integers only"},
      {"QuantizeLinear", quantizeLinear},
      {"com.microsoft.DequantizeLinear", dequantizeLinear},
      {"com.microsoft.DynamicQuantizeMatMul", dynamicQuantizeMatMul},
      {"com.microsoft.MatMulIntegerToFloat", integerMatMulToFloat},
      {"com.microsoft.MatMulNBits", packedMatMul, "without `g_idx`"},
      {"com.microsoft.QGemm", quantizedGemm},
      {"com.microsoft.QLinearAdd", quantizedBinary(operator+)},
      {"com.microsoft.QLinearAveragePool", quantizedPool(averagePool)},
      {"com.microsoft.QLinearConcat", quantizedConcat},
      {"com.microsoft.QLinearGlobalAveragePool", quantizedPool(globalAverage)},
      {"com.microsoft.QLinearLeakyRelu", quantizedActivation("LeakyRelu")},
      {"com.microsoft.QLinearMul", quantizedBinary(operator*)},
      {"com.microsoft.QLinearSigmoid", quantizedActivation("Sigmoid")},
      {"com.microsoft.QuantizeLinear", quantizeLinear},
  };
}

} // namespace nnc::importer
