// Softmax, and the operators that scale their input by its statistics.
#include "compiler/onnx/operators/Shared.h"

namespace nnc::importer {
namespace {

/// Before opset 13, Softmax and its kin take every axis from `axis` on.
Shape softmaxAxes(Node &node) {
  int64_t rank = rankOf(node.input(0));
  int64_t axis = node.axis(node.getInt("axis"), rank);
  return range(axis, node.opset() < 13 ? rank : axis + 1);
}

Lowering softmax(Normalization kind) {
  return [=](Node &node) { return node.normalize(node.input(0), kind, softmaxAxes(node)); };
}

Items hardmax(Node &node) {
  Ints shape = shapeOf(node.input(0));
  Shape axes = softmaxAxes(node);
  Shape merged =
      spliced(shape, axes[0], std::ssize(axes), product(shape.slice(axes[0], axes.size())));
  Value x = node.reshape(node.input(0), merged);
  Value best = positionOfExtreme(node, x, Combiner::Max, axes[0]);
  return node.reshape(
      node.map({best, node.positionsAlong(merged, axes[0])}, elementTypeOf(x), std::equal_to()),
      shape);
}

float epsilonOf(Node &node, double fallback = 1e-5) {
  return static_cast<float>(node.getFloat("epsilon", fallback));
}

struct Moments {
  Moments(Node &node, Value x, Ints axes) {
    mean = node.reduce(node.convert(x, node.f32), Combiner::Mean, axes);
    Value squares =
        node.map({x, mean}, node.f32, [](Scalar x, Scalar m) { return (x - m) * (x - m); });
    variance = node.reduce(squares, Combiner::Mean, axes);
  }
  Value mean, variance;
};

/// Input `index`, with a value for each channel of `x`, ready to broadcast against it.
Value perChannel(Node &node, Value x, int64_t index) {
  Value values = node.inputOfRankAtLeast(index, 1);
  node.require(shapeOf(values)[0] == shapeOf(x)[1],
               "input " + Twine(index) + " has the shape " + describe(shapeOf(values)) +
                   ", but there are " + Twine(shapeOf(x)[1]) + " channels");
  return node.alignAt(values, 0, rankOf(x) - 1);
}

Value scaleAndShift(Node &node, Value x) {
  return node.add(node.multiply(x, perChannel(node, x, 1)), perChannel(node, x, 2));
}

Items batchNormalization(Node &node) {
  Value x = node.inputOfRankAtLeast(0, 1);
  Ints shape = shapeOf(x);
  if (shape.size() == 1)
    x = node.alignAt(x, 0, 2);
  Value mean = perChannel(node, x, 3);
  Value variance = perChannel(node, x, 4);
  Items results(3);
  if (node.getFlag("training_mode")) {
    Moments batch(node, x, spliced(range(0, rankOf(x)), 1, 1, {}));
    double momentum = node.getFloat("momentum");
    auto blend = [&](Value running, Value current) {
      auto mix = [&](Scalar a, Scalar b) { return a * momentum + b * (1 - momentum); };
      return node.reshape(node.map({running, current}, mix), {shapeOf(x)[1]});
    };
    results[1] = blend(std::exchange(mean, batch.mean), batch.mean);
    results[2] = blend(std::exchange(variance, batch.variance), batch.variance);
  }
  Value factor =
      node.map({perChannel(node, x, 1), variance}, node.f32,
               [&](Scalar scale, Scalar v) { return scale / sqrt(v + epsilonOf(node)); });
  Value shift = node.map({perChannel(node, x, 2), mean, factor}, node.f32,
                         [](Scalar bias, Scalar m, Scalar f) { return bias - m * f; });
  results[0] = node.reshape(node.add(node.multiply(x, factor), shift), shape);
  return results;
}

Items instanceNormalization(Node &node) {
  Value x = node.inputOfRankAtLeast(0, 3);
  return scaleAndShift(
      node, node.normalize(x, Normalization::Standard, range(2, rankOf(x)), epsilonOf(node)));
}

Items groupNormalization(Node &node) {
  Value x = node.inputOfRankAtLeast(0, 2);
  int64_t groups = node.checkedSize(node.getInt("num_groups"), "'num_groups'");
  int64_t channels = shapeOf(x)[1];
  node.require(channels % groups == 0, "'num_groups' must divide the number of channels");
  Value grouped = node.reshape(x, spliced(shapeOf(x), 1, 1, {groups, channels / groups}));
  grouped =
      node.normalize(grouped, Normalization::Standard, range(2, rankOf(grouped)), epsilonOf(node));
  // Before opset 21, the scale and the bias have one value for each group.
  if (node.opset() < 21 && sizeOf(node.input(1)) == groups)
    return node.reshape(scaleAndShift(node, grouped), shapeOf(x));
  return scaleAndShift(node, node.reshape(grouped, shapeOf(x)));
}

Shape trailingAxes(Node &node, Value x) {
  return range(node.axis(node.getInt("axis", -1), rankOf(x)), rankOf(x));
}

Items layerNormalization(Node &node) {
  Value x = node.input(0);
  Shape axes = trailingAxes(node, x);
  Value result = node.normalize(x, Normalization::Standard, axes, epsilonOf(node));
  result = node.multiply(result, node.within(node.input(1), x));
  if (node.has(2))
    result = node.add(result, node.within(node.input(2), x));
  if (node.numOutputs() == 1)
    return result;
  Moments moments(node, x, axes);
  Type type = node.getType("stash_type", node.f32);
  return {result, node.convert(moments.mean, type),
          node.map({moments.variance}, type, [&](Scalar v) { return rsqrt(v + epsilonOf(node)); })};
}

Items rmsNormalization(Node &node) {
  Value x = node.input(0);
  Value scale = node.within(node.input(1), x);
  Value unit = node.normalize(x, Normalization::Rms, trailingAxes(node, x), epsilonOf(node));
  return node.map({unit, scale}, elementTypeOf(scale), std::multiplies());
}

/// Microsoft's fused residual and normalisation. Its fourth output is the residual sum.
Lowering skipNormalization(Normalization kind) {
  return [=](Node &node) -> Items {
    bool hasShift = kind == Normalization::Standard;
    int64_t bias = hasShift ? 4 : 3;
    Value total = node.add(node.input(0), node.input(1));
    if (node.has(bias))
      total = node.add(total, node.input(bias));
    Value result = node.normalize(total, kind, trailingAxes(node, total), epsilonOf(node, 1e-12));
    result = node.multiply(result, node.input(2));
    return {hasShift && node.has(3) ? node.add(result, node.input(3)) : result, {}, {}, total};
  };
}

Items lpNormalization(Node &node) {
  Value x = node.input(0);
  int64_t p = node.getInt("p");
  node.require(p == 1 || p == 2, "'p' must be 1 or 2");
  Value terms = node.map({x}, node.f32, [&](Scalar v) { return p == 1 ? abs(v) : v * v; });
  Value total = node.reduce(terms, Combiner::Sum, node.axis(node.getInt("axis"), rankOf(x)));
  return node.map({x, total}, [&](Scalar v, Scalar t) {
    return select(t == 0, 0, v / (p == 1 ? t : sqrt(t)));
  });
}

Items localResponseNormalization(Node &node) {
  Value x = node.inputOfRankAtLeast(0, 2);
  int64_t size = node.checkedSize(node.getInt("size"), "'size'"), channels = shapeOf(x)[1];
  int64_t before = std::min((size - 1) / 2, channels), after = std::min(size / 2, channels);
  return node.generate(shapeOf(x), elementTypeOf(x), [&](Indices at) {
    Scalar squares = sum(-before, after + 1, [&](Scalar offset) {
      Scalar channel = at[1] + offset, value = read(x, spliced(at, 1, 1, channel));
      return select((channel >= 0) & (channel < channels), value * value, 0);
    });
    double alpha = node.getFloat("alpha") / static_cast<double>(size);
    return read(x, at) * pow(node.getFloat("bias") + alpha * squares, -node.getFloat("beta"));
  });
}

} // namespace

Operators normalizationOperators() {
  return {
      {"BatchNormalization", batchNormalization},
      {"GroupNormalization", groupNormalization},
      {"Hardmax", hardmax},
      {"InstanceNormalization", instanceNormalization},
      {"LayerNormalization", layerNormalization},
      {"LogSoftmax", softmax(Normalization::LogSoftmax)},
      {"LpNormalization", lpNormalization},
      {"LRN", localResponseNormalization},
      {"RMSNormalization", rmsNormalization},
      {"SimplifiedLayerNormalization", rmsNormalization},
      {"Softmax", softmax(Normalization::Softmax)},
      {"com.microsoft.SkipLayerNormalization", skipNormalization(Normalization::Standard)},
      {"com.microsoft.SkipSimplifiedLayerNormalization", skipNormalization(Normalization::Rms)},
  };
}

} // namespace nnc::importer
