// Operators that read their input at positions which the data gives.
#include "compiler/onnx/operators/Shared.h"

namespace nnc::importer {

Scalar cubicWeight(Scalar distance, double a) {
  Scalar d = distance;
  return select(d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1,
                select(d < 2, a * (d - 1) * (d - 2) * (d - 2), 0));
}

Scalar readOrZero(Value tensor, Indices indices, int64_t firstChecked) {
  Scalar value = read(tensor, indices);
  Scalar inside = true;
  for (int64_t axis = firstChecked; axis < rankOf(tensor); ++axis)
    inside = inside & (indices[axis] >= 0) & (indices[axis] < shapeOf(tensor)[axis]);
  return select(inside, value, Scalar(0).to(value.getElementType()));
}

namespace {

/// A whole float as an index. One too large to convert is outside every tensor anyway.
Scalar toIndex(Scalar whole) { return select(abs(whole) < 0x1p30, whole, -0x1p30).toInt(); }

} // namespace

Scalar bilinear(Scalar y, Scalar x, llvm::function_ref<Scalar(Scalar, Scalar)> pixel,
                llvm::function_ref<Scalar(Scalar, Scalar)> combine) {
  Scalar top = toIndex(floor(y));
  Scalar left = toIndex(floor(x));
  Scalar down = y - floor(y);
  Scalar right = x - floor(x);
  auto row = [&](Scalar index, Scalar weight) {
    Scalar first = pixel(index, left) * (weight * (1 - right));
    return combine(first, pixel(index, left + 1) * (weight * right));
  };
  Scalar upper = row(top, 1 - down);
  return combine(upper, row(top + 1, down));
}

namespace {

class GridSampler {
public:
  explicit GridSampler(Node &node)
      : x(node.inputOfRankAtLeast(0, 3)), grid(node.input(1, rankOf(x))),
        mode(node.getChoice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"})),
        padding(node.getChoice("padding_mode", {"zeros", "border", "reflection"})),
        alignCorners(node.getFlag("align_corners")) {
    int64_t count = rankOf(x) - 2;
    node.require(count <= 3, "GridSample supports up to three spatial axes");
    node.require(shapeOf(grid)[0] == shapeOf(x)[0] && shapeOf(grid).back() == count,
                 "the grid " + describe(shapeOf(grid)) + " does not fit the input " +
                     describe(shapeOf(x)));
    Shape shape = spliced(shapeOf(grid).drop_back(), 1, 0, shapeOf(x)[1]);
    result = node.generate(shape, elementTypeOf(x), [&](Indices at) {
      std::vector<Taps> taps;
      for (int64_t axis = 0; axis < count; ++axis) {
        Scalars where = spliced(at, 1, 1, {});
        where.push_back(count - 1 - axis);
        taps.push_back(tapsAt(read(grid, where), shapeOf(x)[axis + 2]));
      }
      return mix(at.take_front(2), taps);
    });
  }

  Value result;

private:
  /// Indices along one axis, each with its weight.
  using Taps = SmallVector<std::pair<Scalar, Scalar>>;

  /// Brings a position that is outside the axis into it, unless the padding is zeros.
  Scalar bringInside(Scalar position, int64_t size) const {
    if (padding == "reflection" && size > 1) {
      double low = alignCorners ? 0 : -0.5;
      int64_t span = alignCorners ? size - 1 : size;
      position = low + (span - abs(abs(position - low) % (2 * span) - span));
    }
    return padding == "zeros" ? position : clamp(position, 0, size - 1);
  }

  Taps tapsAt(Scalar unit, int64_t size) const {
    Scalar position = alignCorners ? (unit + 1) * 0.5 * (size - 1) : ((unit + 1) * size - 1) * 0.5;
    Taps taps;
    if (mode.ends_with("cubic")) {
      for (int tap = -1; tap <= 2; ++tap)
        taps.emplace_back(toIndex(roundEven(bringInside(floor(position) + tap, size))),
                          cubicWeight(abs(position - floor(position) - tap), -0.75));
      return taps;
    }
    position = bringInside(position, size);
    if (mode == "nearest")
      return {{toIndex(roundEven(position)), 1}};
    Scalar first = toIndex(floor(position));
    Scalar fraction = position - floor(position);
    return {{first, 1 - fraction}, {first + 1, fraction}};
  }

  Scalar mix(Indices chosen, ArrayRef<Taps> rest) const {
    if (rest.empty())
      return readOrZero(x, chosen, 2);
    Scalar total = 0;
    for (auto [index, weight] : rest[0])
      total =
          total + weight * mix(spliced(chosen, std::ssize(chosen), 0, index), rest.drop_front());
    return total;
  }

  Value x, grid;
  StringRef mode, padding;
  bool alignCorners;
};

Items roiAlign(Node &node) {
  Value x = node.input(0, 4);
  Value boxes = node.input(1, 2);
  Value batches = node.input(2, 1);
  node.require(shapeOf(boxes)[1] == 4 && shapeOf(boxes)[0] == sizeOf(batches) && sizeOf(x) > 0,
               "RoiAlign needs a picture, and four numbers and a batch index for each region");
  bool takesMax = node.getChoice("mode", {"avg", "max"}) == "max";
  bool halfPixel = node.getChoice("coordinate_transformation_mode",
                                  {"output_half_pixel", "half_pixel"}) == "half_pixel";
  int64_t ratio =
      node.checkedSize(std::max<int64_t>(node.getInt("sampling_ratio"), 0), "'sampling_ratio'", 0);
  Shape shape = {sizeOf(batches), shapeOf(x)[1], node.getInt("output_height"),
                 node.getInt("output_width")};
  // A box from the data, however large, must not keep the GPU in one loop for ever.
  constexpr int64_t kMaxSamples = 4096;

  return node.generate(shape, elementTypeOf(x), [&](Indices at) {
    Scalar batch = checkedIndex(read(batches, at[0]), shapeOf(x)[0]);
    Scalars first, step, count;
    for (int axis : {2, 3}) {
      auto edge = [&](int entry) {
        return read(boxes, {at[0], entry}) * node.getFloat("spatial_scale") - (halfPixel ? 0.5 : 0);
      };
      Scalar start = edge(3 - axis);
      Scalar length = edge(5 - axis) - start;
      Scalar bin = (halfPixel ? length : max(length, 1)) / shape[axis];
      count.push_back(ratio ? Scalar(ratio) : clamp(toIndex(ceil(bin)), 0, kMaxSamples));
      step.push_back(bin / max(count.back(), 1));
      first.push_back(start + at[axis] * bin + step.back() * 0.5);
    }
    auto combine = [&](Scalar a, Scalar b) { return takesMax ? max(a, b) : a + b; };
    int64_t height = shapeOf(x)[2];
    int64_t width = shapeOf(x)[3];
    auto pixel = [&](Scalar row, Scalar column) {
      return read(x, {batch, at[1], min(row, height - 1), min(column, width - 1)});
    };
    Scalar samples = count[0] * count[1];
    Scalar total = loop(0, samples, {0.0}, [&](Scalar i, Indices state) {
      Scalar row = first[0] + i / count[1] * step[0];
      Scalar column = first[1] + i % count[1] * step[1];
      Scalar value =
          bilinear(clamp(row, 0, height - 1), clamp(column, 0, width - 1), pixel, combine);
      value = select((row >= -1) & (row <= height) & (column >= -1) & (column <= width), value, 0);
      return Scalars{select(i == 0, value, combine(state[0], value))};
    })[0];
    return takesMax ? total : total / max(samples, 1);
  });
}

} // namespace

Operators resamplingOperators() {
  return {
      {"GridSample", [](Node &n) { return GridSampler(n).result; }, "one to three spatial axes"},
      {"Resize", resize,
       "a scale that gives a fractional size acts as in ONNX's tests, except in a model that "
       "PyTorch "
       "wrote: there `align_corners` aligns the result's corners, and nearest or linear resizing "
       "to "
       "the same shape copies"},
      {"RoiAlign", roiAlign},
      {"Upsample", resize},
  };
}

} // namespace nnc::importer
