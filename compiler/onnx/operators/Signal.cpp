// Fourier transforms, as matrix products, and the mel filter bank.
#include "compiler/onnx/operators/Shared.h"

#include <numbers>

namespace nnc::importer {
namespace {

/// Up to this length one product is fast. A longer transform is split into two shorter ones.
constexpr int64_t kLongestDirect = 512;
/// The longest for which the product of two positions fits an i32.
constexpr int64_t kLongestUnsplit = 46340;

/// [length, 2]: the powers of the root of unity, with exact zeros where they belong.
Value rootsOfUnity(Node &node, int64_t length, bool inverse) {
  node.checkComputable(length);
  std::vector<double> parts;
  for (int64_t k = 0; k < length; ++k) {
    double angle = (inverse ? 2 : -2) * std::numbers::pi * static_cast<double>(k) /
                   static_cast<double>(length);
    for (double part : {std::cos(angle), std::sin(angle)})
      parts.push_back(4 * k % length == 0 ? std::round(part) : part);
  }
  return node.floats(parts, {length, 2}, node.f32);
}

/// The factor of part `from` of a number in part `to` of its product with root `power`.
Scalar rotation(Value roots, Scalar power, Scalar from, Scalar to) {
  Scalar value = read(roots, {power, from ^ to});
  return select(from > to, -value, value);
}

/// The first `bins` unscaled frequencies of [signals, length, 1 or 2], as [signals, bins, 2].
Value transform(Node &node, Value x, int64_t bins, bool inverse) {
  int64_t signals = shapeOf(x)[0];
  int64_t length = shapeOf(x)[1];
  int64_t parts = shapeOf(x)[2];
  Value roots = rootsOfUnity(node, length, inverse);
  auto rows = static_cast<int64_t>(std::sqrt(length));
  while (length % rows != 0)
    --rows;

  if (length <= kLongestDirect || rows == 1) {
    node.require(length <= kLongestUnsplit,
                 "the length has the large prime factor " + Twine(length));
    Value matrix = node.generate({length, parts, bins, 2}, node.f32, [&](Indices at) {
      return rotation(roots, at[0] * at[2] % length, at[1], at[3]);
    });
    Value result = node.matmul(node.reshape(x, {signals, length * parts}),
                               node.reshape(matrix, {length * parts, bins * 2}));
    return node.reshape(result, {signals, bins, 2});
  }

  // Cooley and Tukey: transform the columns, rotate, then transform the rows.
  int64_t columns = length / rows;
  Value grid = swapAxes(node, node.reshape(x, {signals, rows, columns, parts}), 1, 2);
  Value first =
      transform(node, node.reshape(grid, {signals * columns, rows, parts}), rows, inverse);
  Value turned = node.generate({signals * rows, columns, 2}, node.f32, [&](Indices at) {
    Scalar row = at[0] % rows;
    auto term = [&](int part) {
      return read(first, {at[0] / rows * columns + at[1], row, part}) *
             rotation(roots, row * at[1], part, at[2]);
    };
    return term(0) + term(1);
  });
  Value second =
      node.reshape(transform(node, turned, columns, inverse), {signals, rows, columns, 2});
  return node.sliceAxis(node.reshape(swapAxes(node, second, 1, 2), {signals, length, 2}), 1, 0,
                        bins);
}

Value signalInput(Node &node, int64_t rank) {
  Value x = node.input(0, rank);
  node.require(shapeOf(x).back() == 1 || shapeOf(x).back() == 2,
               "a signal's last axis must have size 1, or 2 if it is complex");
  return node.convert(x, node.f32);
}

/// Cuts or pads [signals, length, parts] to `length`.
Value withLength(Node &node, Value x, int64_t length) {
  int64_t kept = std::min(length, shapeOf(x)[1]);
  return node.pad(node.sliceAxis(x, 1, 0, kept), nullptr, PadMode::Constant, {0, 0, 0},
                  {0, length - kept, 0});
}

Value transformAlong(Node &node, Value x, int64_t axis) {
  int64_t last = rankOf(x) - 2;
  node.require(axis <= last, "the last axis holds the real and imaginary parts");
  bool inverse = node.getFlag("inverse");
  bool oneSided = node.getFlag("onesided");
  bool toReal = inverse && oneSided;
  int64_t size = shapeOf(x)[axis];
  int64_t length = node.checkedSize(node.has(1) ? node.knownInt(1)
                                    : toReal    ? 2 * (size - 1)
                                                : size,
                                    "the length of the transform");
  x = swapAxes(node, x, axis, last);
  Ints outer = shapeOf(x).drop_back(2);
  x = node.reshape(x, {product(outer), size, shapeOf(x).back()});
  if (toReal) {
    // Only the real part is kept, so doubling a frequency stands for its missing mirror image.
    x = withLength(node, x, length / 2 + 1);
    x = node.map({x, node.positionsAlong(shapeOf(x), 1)}, [&](Scalar value, Scalar k) {
      return select((k == 0) | (2 * k == length), value, 2 * value);
    });
  }
  x = transform(node, withLength(node, x, length), oneSided && !inverse ? length / 2 + 1 : length,
                inverse);
  if (toReal)
    x = node.sliceAxis(x, 2, 0, 1);
  if (inverse)
    x = node.map({x}, [&](Scalar value) { return value / length; });
  return swapAxes(node, node.reshape(x, spliced(shapeOf(x), 0, 1, outer)), axis, last);
}

Items dft(Node &node) {
  int64_t rank = rankOf(node.inputOfRankAtLeast(0, 2));
  Value x = signalInput(node, rank);
  auto along = [&](int64_t axis) { return transformAlong(node, x, axis); };
  Value result = node.has(2) ? forAxisInput(node, 2, rank, rank - 1, along)
                             : along(node.axis(node.getInt("axis", -2), rank));
  return node.convert(result, elementTypeOf(node.input(0)));
}

Items stft(Node &node) {
  // PyTorch leaves out the last axis of a real signal.
  Value x = rankOf(node.input(0)) == 2 ? node.alignAt(node.input(0), 0, 3) : signalInput(node, 3);
  Value window = node.has(2) ? node.input(2, 1) : nullptr;
  int64_t step = node.checkedSize(node.knownInt(1), "the step between frames");
  int64_t length = node.checkedSize(window ? sizeOf(window) : node.knownInt(3), "a frame's length");
  if (std::optional<HostTensor> given =
          node.has(3) ? node.tryEvaluate(node.scalarInput(3)) : std::nullopt)
    node.require(given->toIntegers()[0] == length, "the window must be as long as a frame");
  Ints shape = shapeOf(x);
  node.require(length <= shape[1], "a frame is longer than the signal");
  int64_t count = (shape[1] - length) / step + 1;
  Value frames = node.generate({shape[0], count, length, shape[2]}, node.f32, [&](Indices at) {
    Scalar value = read(x, {at[0], at[1] * step + at[2], at[3]});
    return window ? value * read(window, at[2]) : value;
  });
  int64_t bins = node.getFlag("onesided") ? length / 2 + 1 : length;
  Value result = transform(node, node.reshape(frames, {shape[0] * count, length, shape[2]}), bins,
                           /*inverse=*/false);
  return node.convert(node.reshape(result, {shape[0], count, bins, 2}),
                      elementTypeOf(node.input(0)));
}

Items melWeightMatrix(Node &node) {
  int64_t bands = node.checkedSize(node.knownInt(0), "the number of bands");
  int64_t length = node.checkedSize(node.knownInt(1), "the length of the transform");
  Value edges = node.map({node.positionsAlong({bands + 2}, 0), node.scalarInput(2),
                          node.scalarInput(3), node.scalarInput(4)},
                         node.i32, [&](Scalar band, Scalar rate, Scalar low, Scalar high) {
                           Scalar first = log1p(low / 700);
                           Scalar hertz = 700 * expm1(first + (log1p(high / 700) - first) * band /
                                                                  (bands + 2));
                           return floor((length + 1) * hertz / rate);
                         });
  return node.generate({length / 2 + 1, bands}, node.getType("output_datatype"), [&](Indices at) {
    Scalar peak = read(edges, at[1] + 1);
    Scalar foot = read(edges, select(at[0] < peak, at[1], at[1] + 2));
    return select(at[0] == peak, 1,
                  select(foot == peak, 0, max((at[0] - foot).toFloat() / (peak - foot), 0)));
  });
}

} // namespace

Operators signalOperators() {
  return {
      {"DFT", dft},
      {"MelWeightMatrix", melWeightMatrix},
      {"STFT", stft},
  };
}

} // namespace nnc::importer
