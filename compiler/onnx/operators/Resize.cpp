// Resize and Upsample. Each axis gets small tables of source indices and weights, from positions
// that are worked out in double, so that ties round as the specification says. Enlarging by a whole
// factor needs none, and its neighbouring elements can then share their loads.
#include "compiler/onnx/operators/Shared.h"

namespace nnc::importer {
namespace {

/// With more reads than this for each element, resizing one axis at a time is cheaper.
/// Up to as many are unrolled, which lets the pixels of a row share their loads.
constexpr int64_t kMaxJointTaps = 16;

struct Axis {
  double scale() const { return resized / original; }
  int64_t factor() const { return output / input; }

  int64_t number = 0;
  int64_t input = 0;
  int64_t output = 0;
  /// The scale as a ratio, since a ratio of sizes has no exact float.
  double resized = 1;
  double original = 1;

  /// A source position for each output, as an i32 and a fraction; and whether it is in the input.
  Value whole, fraction, inside;
  /// Each output's first tap, which may lie outside the input; the others follow it.
  Value first;
  /// [taps, output], so that neighbouring outputs read neighbours. Nearest resizing has none.
  Value weights;
  /// Without tables, output i lies at (i + start) / factor() in the input.
  double start = 0;
  int64_t taps = 1;
};

class Resize {
public:
  explicit Resize(Node &node)
      : node(node), x(node.input(0)), legacy(node.opset() < 11),
        mode(node.getChoice("mode", {"nearest", "linear", "cubic", "bilinear"})),
        mapping(legacy ? "asymmetric"
                       : node.getChoice("coordinate_transformation_mode",
                                        {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                                         "align_corners", "asymmetric", "tf_half_pixel_for_nn",
                                         "tf_crop_and_resize"})) {
    for (int64_t number : node.axes(node.getInts("axes", range(0, rankOf(x))), rankOf(x)))
      axes.emplace_back().number = number;
    for (Axis &axis : axes)
      axis.input = shapeOf(x)[axis.number];
  }

  Value build() {
    if (node.has(3) && sizeOf(node.input(3)))
      takeSizes(node.knownInts(3));
    else
      takeScales(node.hasAttribute("scales") ? node.getFloats("scales")
                                             : node.knownFloats(legacy ? 1 : 2));
    // Where no size changes, PyTorch copies, whatever the scales are.
    if (node.producer() == "pytorch" && mode != "cubic" && !crops() &&
        llvm::all_of(axes, [](const Axis &axis) { return axis.output == axis.input; }))
      return x;
    std::vector<Axis> changed;
    for (auto [entry, axis] : llvm::enumerate(axes)) {
      node.checkComputable(axis.output);
      node.require(axis.input > 0 || axis.output == 0, "cannot resize an empty axis");
      if (axis.output == 0)
        x = node.sliceAxis(x, axis.number, 0, 0);
      else if (crops() ? placeInRegion(axis, static_cast<int64_t>(entry)) : place(axis))
        changed.push_back(mode == "nearest" ? withNearest(axis) : withFilter(axis));
    }
    return changed.empty() ? x : resample(changed);
  }

private:
  bool crops() const { return mapping == "tf_crop_and_resize" && node.has(1); }

  void takeScales(ArrayRef<double> scales) {
    node.require(scales.size() == axes.size(), "Resize needs one scale or size for each axis");
    // ONNX aligns the corners of the fractional size, and leaves it to exporters to adjust the
    // scale. PyTorch aligns those of the result, and exports its scale as it is.
    bool alignsWholeSize = mapping == "align_corners" && node.producer() == "pytorch";
    for (auto [axis, scale] : llvm::zip_equal(axes, scales)) {
      // In float, as exporters mean it: ten times 0.7f is seven.
      float size = static_cast<float>(axis.input) * static_cast<float>(scale);
      node.require(scale > 0 && size < 0x1p31, "a scale is out of range");
      axis.output = static_cast<int64_t>(size);
      bool isWhole = axis.output > 0 && (size == std::floor(size) || alignsWholeSize);
      axis.resized = isWhole ? static_cast<double>(axis.output) : scale;
      axis.original = isWhole ? static_cast<double>(axis.input) : 1;
    }
  }

  void takeSizes(Ints sizes) {
    node.require(sizes.size() == axes.size(), "Resize needs one scale or size for each axis");
    for (auto [axis, size] : llvm::zip_equal(axes, sizes)) {
      axis.output = node.checkedSize(size, "a size", 0);
      axis.resized = static_cast<double>(size);
      axis.original = static_cast<double>(std::max<int64_t>(axis.input, 1));
    }
    StringRef policy =
        node.getChoice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
    if (policy == "stretch")
      return;
    const Axis ruling = policy == "not_larger" ? std::ranges::min(axes, {}, &Axis::scale)
                                               : std::ranges::max(axes, {}, &Axis::scale);
    for (Axis &axis : axes) {
      axis.resized = ruling.resized;
      axis.original = ruling.original;
      axis.output = std::llround(static_cast<double>(axis.input) * axis.resized / axis.original);
    }
  }

  double sourceOf(const Axis &axis, double i) const {
    auto input = static_cast<double>(axis.input);
    double target = input * axis.resized / axis.original;
    // A scale is only as exact as a float: 17 / 1.7f is meant to be 10, and must not round down
    // to 9.
    auto unscaled = [&](double place) {
      place = place * axis.original / axis.resized;
      return mode == "nearest" && axis.resized != std::floor(axis.resized)
                 ? static_cast<float>(place)
                 : place;
    };
    if (mapping == "asymmetric")
      return unscaled(i);
    if (mapping == "align_corners" || mapping == "tf_crop_and_resize")
      return axis.output > 1 ? i * (input - 1) / (target - 1) : 0;
    if (mapping == "pytorch_half_pixel" && axis.output == 1)
      return 0;
    double centre = unscaled(i + 0.5);
    if (mapping == "half_pixel_symmetric")
      centre += input / 2 * (1 - static_cast<double>(axis.output) / target);
    return mapping == "tf_half_pixel_for_nn" ? centre : centre - 0.5;
  }

  /// Returns whether the axis changes.
  bool place(Axis &axis) {
    if (axis.output == axis.input && axis.scale() == 1)
      return false;
    std::vector<double> whole, fraction;
    for (int64_t i = 0; i < axis.output; ++i) {
      double source = sourceOf(axis, static_cast<double>(i));
      whole.push_back(std::floor(source));
      fraction.push_back(source - whole.back());
    }
    axis.whole = node.floats(whole, {axis.output}, node.i32);
    axis.fraction = node.floats(fraction, {axis.output}, node.f32);
    return true;
  }

  /// The region decides no shape, so it may arrive at run time.
  bool placeInRegion(Axis &axis, int64_t entry) {
    Value region = node.input(1, 1);
    node.require(sizeOf(region) == 2 * std::ssize(axes), "the region needs two ends for each axis");
    Value source = node.generate({axis.output}, node.f32, [&](Indices at) {
      Scalar start = read(region, {entry}) * (axis.input - 1);
      Scalar end = read(region, {entry + std::ssize(axes)}) * (axis.input - 1);
      if (axis.output == 1)
        return (start + end) / 2;
      return select(at[0] == axis.output - 1, end,
                    start + at[0] * (end - start) / (axis.output - 1));
    });
    axis.whole =
        node.map({source}, node.i32, [&](Scalar s) { return floor(clamp(s, 0, axis.input)); });
    axis.fraction = node.map({source}, [](Scalar s) { return s - floor(s); });
    axis.inside = node.map({source}, node.boolean,
                           [&](Scalar s) { return (s >= 0) & (s <= axis.input - 1); });
    return true;
  }

  Value table(ArrayRef<int64_t> shape, Type element, Builder::Formula formula) {
    Value value = node.generate(shape, element, formula);
    std::optional<HostTensor> data = node.tryEvaluate(value);
    return data ? node.constant(*data) : value;
  }

  Axis withNearest(Axis axis) {
    StringRef rounding = node.getChoice(
        "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
    if (legacy)
      rounding = axis.scale() < 1 ? "ceil" : "floor";
    axis.first = table(axis.output, node.i32, [&](Indices at) {
      Scalar fraction = read(axis.fraction, at[0]);
      Scalar up = rounding == "round_prefer_floor"  ? fraction > 0.5
                  : rounding == "round_prefer_ceil" ? fraction >= 0.5
                  : rounding == "ceil"              ? fraction > 0
                                                    : Scalar(0);
      return clamp(read(axis.whole, at[0]) + up, 0, axis.input - 1);
    });
    std::optional<HostTensor> known = node.tryEvaluate(axis.first);
    auto repeated = [&](int64_t i) { return i / axis.factor(); };
    if (known && axis.output % axis.input == 0 &&
        llvm::equal(known->toIntegers(), llvm::map_range(llvm::seq(axis.output), repeated)))
      axis.first = nullptr;
    return axis;
  }

  bool hasWholeFactor(const Axis &axis) const {
    return axis.output % axis.input == 0 && axis.scale() == static_cast<double>(axis.factor()) &&
           mapping != "align_corners" && mapping != "tf_crop_and_resize";
  }

  Scalar filter(Scalar distance) const {
    return mode == "cubic" ? cubicWeight(distance, node.getFloat("cubic_coeff_a"))
                           : max(1 - distance, 0);
  }

  /// Interpolates along an axis that has no tables. `element(j)` may be anything beyond its ends.
  Scalar interpolate(const Axis &axis, Scalar i, llvm::function_ref<Scalar(Scalar)> element) const {
    // From one element before the input, so that the divisions round down.
    double whole = std::floor(axis.start);
    Scalar place = i + (static_cast<int64_t>(whole) + axis.factor());
    Scalar next = place / axis.factor();
    Scalar weight = ((place % axis.factor()).toFloat() + (axis.start - whole)) * (1 / axis.scale());
    Scalar before = element(next - 1), after = element(next);
    before = select(next > 0, before, after);
    after = select(next < axis.input, after, before);
    if (axis.taps == 2)
      return before * (1 - weight) + after * weight;
    Scalar earlier = select(next > 1, element(next - 2), before);
    Scalar later = select(next + 1 < axis.input, element(next + 1), after);
    return earlier * filter(1 + weight) + before * filter(weight) + after * filter(1 - weight) +
           later * filter(2 - weight);
  }

  Axis withFilter(Axis axis) {
    bool cubic = mode == "cubic";
    double squeeze = node.getFlag("antialias") ? std::min(axis.scale(), 1.0) : 1;
    auto reach = static_cast<int64_t>(std::ceil((cubic ? 2 : 1) / squeeze));
    axis.taps = 2 * reach;
    if (hasWholeFactor(axis) && !(cubic && node.getFlag("exclude_outside"))) {
      axis.start = std::round(2 * sourceOf(axis, 0) * axis.scale()) / 2;
      return axis;
    }
    node.checkComputable(axis.output * axis.taps);
    axis.first = table(axis.output, node.i32,
                       [&](Indices at) { return read(axis.whole, at[0]) + (1 - reach); });
    Shape shape = {axis.taps, axis.output};
    Value raw = table(shape, node.f32, [&](Indices at) {
      Scalar weight = filter(abs(at[0] + (1 - reach) - read(axis.fraction, at[1])) * squeeze);
      if (!node.getFlag("exclude_outside"))
        return weight;
      Scalar source = read(axis.first, at[1]) + at[0];
      return select((source >= 0) & (source < axis.input), weight, 0);
    });
    Value totals = node.reduce(raw, Combiner::Sum, {0});
    axis.weights = table(shape, node.f32,
                         [&](Indices at) { return read(raw, at) / read(totals, {0, at[1]}); });
    return axis;
  }

  Scalar sample(Value input, ArrayRef<Axis> rest, Indices at) const {
    if (rest.empty())
      return read(input, at);
    const Axis &axis = rest[0];
    Scalar i = at[axis.number];
    auto element = [&](Scalar source) {
      return sample(input, rest.drop_front(), spliced(at, axis.number, 1, source));
    };
    if (!axis.first)
      return axis.taps == 1 ? element(i / axis.factor()) : interpolate(axis, i, element);
    Scalar first = read(axis.first, i);
    if (!axis.weights)
      return element(first);
    auto term = [&](Scalar tap) {
      return element(clamp(first + tap, 0, axis.input - 1)) * read(axis.weights, {tap, i});
    };
    if (axis.taps > kMaxJointTaps)
      return sum(0, axis.taps, term);
    Scalar total = term(0);
    for (int64_t tap = 1; tap < axis.taps; ++tap)
      total = total + term(tap);
    return total;
  }

  Value resample(ArrayRef<Axis> changed) {
    Type type = elementTypeOf(x);
    bool rounds = !isFloat(x) && mode != "nearest";
    Value result = x;
    for (ArrayRef<Axis> rest = changed; !rest.empty();) {
      size_t count = 1;
      for (int64_t taps = rest[0].taps; count < rest.size(); ++count)
        if (taps *= rest[count].taps; taps > kMaxJointTaps)
          break;
      Shape shape(shapeOf(result));
      for (const Axis &axis : rest.take_front(count))
        shape[axis.number] = axis.output;
      result = node.generate(shape, rounds ? node.f32 : type, [&](Indices at) {
        return sample(result, rest.take_front(count), at);
      });
      rest = rest.drop_front(count);
    }
    if (rounds)
      result = node.map({result}, type, [&](Scalar v) { return saturate(roundEven(v), type); });
    for (const Axis &axis : changed)
      if (axis.inside)
        result = where(node, node.alignAt(axis.inside, axis.number, rankOf(x)), result,
                       node.fill(node.getFloat("extrapolation_value"), {}, type));
    return result;
  }

  Node &node;
  Value x;
  /// Upsample, and the first Resize, have one way of placing samples.
  bool legacy;
  StringRef mode;
  StringRef mapping;
  std::vector<Axis> axes;
};

} // namespace

Items resize(Node &node) { return Resize(node).build(); }

} // namespace nnc::importer
