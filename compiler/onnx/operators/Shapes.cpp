// Operators that make constants, or rearrange elements in a way that shapes alone decide.
#include "compiler/onnx/operators/Shared.h"

namespace nnc::importer {

Value reverse(Node &node, Value input, int64_t axis) {
  int64_t size = shapeOf(input)[axis];
  return size < 2 ? input : node.sliceAxis(input, axis, size - 1, size, -1);
}

Values split(Node &node, Value input, int64_t axis, Ints sizes) {
  int64_t total = 0;
  for (int64_t size : sizes)
    total += node.checkedSize(size, "the size of a part", 0);
  node.require(total == shapeOf(input)[axis], "parts of " + describe(sizes) +
                                                  " do not add up to the axis's " +
                                                  Twine(shapeOf(input)[axis]));
  Values parts;
  int64_t start = 0;
  for (int64_t size : sizes)
    parts.push_back(
        node.sliceAxis(input, axis, size ? std::exchange(start, start + size) : 0, size));
  return parts;
}

Value swapAxes(Node &node, Value input, int64_t first, int64_t second) {
  Shape order = range(0, rankOf(input));
  std::swap(order[first], order[second]);
  return node.transpose(input, order);
}

namespace {

Value integerList(Node &node, Ints values) {
  return node.integers(values, {std::ssize(values)}, node.i64);
}

Items constant(Node &node) {
  if (node.hasAttribute("value"))
    return node.getTensor("value");
  if (node.hasAttribute("value_float"))
    return node.floats(node.getFloat("value_float"), {}, node.f32);
  if (node.hasAttribute("value_int"))
    return node.integers(node.getInt("value_int"), {}, node.i64);
  if (node.hasAttribute("value_ints"))
    return integerList(node, node.getInts("value_ints"));
  node.require(node.hasAttribute("value_floats"), "string and sparse constants are not supported");
  std::vector<double> values = node.getFloats("value_floats");
  return node.floats(values, {std::ssize(values)}, node.f32);
}

Items constantOfShape(Node &node) {
  Value value = node.hasAttribute("value") ? node.getTensor("value") : node.fill(0, {}, node.f32);
  return node.broadcast(node.reshape(value, {}), node.knownInts(0));
}

/// A position as Python's slices take it: from the end if negative, then kept in [low, high].
int64_t clampedPosition(int64_t position, int64_t size, int64_t low, int64_t high) {
  return std::min(std::max(position < 0 ? position + size : position, low), high);
}

/// The length of Python's range(start, end, step).
int64_t countSteps(int64_t start, int64_t end, int64_t step) {
  if (step > 0 ? end <= start : end >= start)
    return 0;
  uint64_t distance = static_cast<uint64_t>(std::max(start, end)) - std::min(start, end);
  return static_cast<int64_t>(llvm::divideCeil(distance, llvm::AbsoluteValue(step)));
}

Items shape(Node &node) {
  Ints sizes = shapeOf(node.input(0));
  int64_t rank = std::ssize(sizes);
  int64_t start = clampedPosition(node.getInt("start"), rank, 0, rank);
  int64_t end = clampedPosition(node.getInt("end", rank), rank, start, rank);
  return integerList(node, sizes.slice(start, end - start));
}

Items numberRange(Node &node) {
  Value start = node.scalarInput(0);
  Value delta = node.scalarInput(2);
  // Asking for all three at once lets one error name every flag that is needed.
  Value all = node.stack({start, node.scalarInput(1), delta}, 0);
  std::optional<HostTensor> data = node.tryEvaluate(all);
  if (!data)
    node.failAsUnknown(all, "Range's start, limit or step");
  std::vector<double> real = data->toFloats();
  node.require(real[2] != 0, "Range's step is zero");
  // ONNX subtracts in the model's type. In double, 1.1f - 0.1f holds a fifth step of 0.25.
  double span = real[1] - real[0];
  double length =
      std::ceil((elementTypeOf(start).isF32() ? static_cast<float>(span) : span) / real[2]);
  node.require(length <= kMaxElements, "the range is too long");
  auto count = static_cast<int64_t>(std::max(length, 0.0));
  if (!isFloat(start)) {
    std::vector<int64_t> exact = data->toIntegers();
    count = countSteps(exact[0], exact[1], exact[2]);
  }
  return node.generate({count}, elementTypeOf(start),
                       [&](Indices at) { return read(start, {}) + at[0] * read(delta, {}); });
}

Items eyeLike(Node &node) {
  Value x = node.input(0, 2);
  int64_t diagonal = std::clamp(node.getInt("k"), -shapeOf(x)[0], shapeOf(x)[1]);
  return node.generate(shapeOf(x), node.getType("dtype", elementTypeOf(x)),
                       [&](Indices at) { return at[1] - at[0] == diagonal; });
}

Items reshape(Node &node) {
  Value x = node.input(0);
  const Shape given = node.knownInts(1);
  Shape shape = given;
  for (auto [size, old] : llvm::zip(shape, shapeOf(x)))
    if (size == 0 && !node.getFlag("allowzero"))
      size = old;
  if (auto *open = llvm::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = Builder::fits(shape) && product(shape) ? sizeOf(x) / product(shape) : -1;
  }
  node.require(Builder::fits(shape) && product(shape) == sizeOf(x),
               "cannot reshape " + describe(shapeOf(x)) + " to " + describe(given));
  return node.reshape(x, shape);
}

Items flattenTo2D(Node &node) {
  Ints shape = shapeOf(node.input(0));
  int64_t axis = node.getInt("axis");
  if (axis != std::ssize(shape))
    axis = node.axis(axis, std::ssize(shape));
  return node.reshape(node.input(0),
                      {product(shape.take_front(axis)), product(shape.drop_front(axis))});
}

Items squeeze(Node &node) {
  Value x = node.input(0);
  std::optional<Shape> given = node.attributeOrInput("axes", 1);
  Shape axes = node.axes(given.value_or(Shape()), rankOf(x));
  Shape shape;
  for (auto [axis, size] : llvm::enumerate(shapeOf(x))) {
    if (axes.empty() ? size != 1 : !llvm::is_contained(axes, static_cast<int64_t>(axis)))
      shape.push_back(size);
    else
      node.require(size == 1, "cannot squeeze axis " + Twine(axis) + " of " + describe(shapeOf(x)));
  }
  return node.reshape(x, shape);
}

Items unsqueeze(Node &node) {
  Value x = node.input(0);
  Shape axes = node.attributeOrInput("axes", 1).value_or(Shape());
  node.require(axes.size() <= kMaxRank, "the rank would be over " + Twine(kMaxRank));
  axes = node.axes(axes, rankOf(x) + std::ssize(axes));
  llvm::sort(axes);
  Shape shape(shapeOf(x));
  for (int64_t axis : axes)
    shape.insert(shape.begin() + axis, 1);
  return node.reshape(x, shape);
}

Items transpose(Node &node) {
  Value x = node.input(0);
  Shape order = range(0, rankOf(x));
  return node.transpose(x, node.axes(node.getInts("perm", Shape(llvm::reverse(order))), rankOf(x)));
}

Items expand(Node &node) {
  Value x = node.input(0);
  Shape shape = node.knownInts(1);
  shape.insert(shape.begin(), std::max<int64_t>(rankOf(x) - std::ssize(shape), 0), 1);
  for (auto [size, own] : llvm::zip(llvm::reverse(shape), llvm::reverse(shapeOf(x))))
    size = size == 1 ? own : size;
  return node.broadcast(x, shape);
}

Items tile(Node &node) {
  Value x = node.input(0);
  Shape repeats = node.knownInts(1);
  node.require(std::ssize(repeats) == rankOf(x), "Tile needs one count for each axis");
  Shape spread, repeated, result;
  for (auto [count, size] : llvm::zip_equal(repeats, shapeOf(x))) {
    result.push_back(node.checkedSize(count, "a count", 0) * size);
    if (count != 1 && size != 1) {
      spread.push_back(1);
      repeated.push_back(count);
    }
    spread.push_back(size);
    repeated.push_back(size == 1 ? count : size);
  }
  return node.reshape(node.broadcast(node.reshape(x, spread), repeated), result);
}

Items concat(Node &node) {
  Values parts = node.inputs();
  // PyTorch lets an empty tensor of rank 1 join tensors of any rank.
  int64_t rank = *llvm::max_element(llvm::map_to_vector(parts, rankOf));
  return node.concat(parts, node.axis(node.getInt("axis"), rank));
}

Items splitNode(Node &node) {
  Value x = node.input(0);
  int64_t axis = node.axis(node.getInt("axis"), rankOf(x));
  Shape sizes = node.attributeOrInput("split", 1).value_or(Shape());
  if (sizes.empty()) {
    int64_t size = shapeOf(x)[axis];
    int64_t each = llvm::divideCeilSigned(size, node.numOutputs());
    for (int64_t part = 0; part < node.numOutputs(); ++part)
      sizes.push_back(std::clamp<int64_t>(size - part * each, 0, each));
  }
  node.require(std::ssize(sizes) == node.numOutputs(), "Split needs one size for each output");
  return split(node, x, axis, sizes);
}

Items slice(Node &node) {
  Value x = node.input(0);
  Shape starts = node.attributeOrInput("starts", 1).value_or(Shape());
  Shape ends = node.attributeOrInput("ends", 2).value_or(Shape());
  Shape axes =
      node.axes(node.attributeOrInput("axes", 3).value_or(range(0, std::ssize(starts))), rankOf(x));
  Shape steps = node.has(4) ? node.knownInts(4) : Shape(starts.size(), 1);
  node.require(llvm::all_equal({starts.size(), ends.size(), axes.size(), steps.size()}),
               "Slice's starts, ends, axes and steps differ in length");
  Shape sizes(shapeOf(x));
  Shape firsts(sizes.size(), 0);
  Shape strides(sizes.size(), 1);
  for (auto [axis, start, end, step] : llvm::zip_equal(axes, starts, ends, steps)) {
    node.require(step != 0, "Slice's step is zero");
    int64_t size = sizes[axis];
    int64_t high = step > 0 ? size : size - 1;
    start = clampedPosition(start, size, 0, high);
    sizes[axis] = countSteps(start, clampedPosition(end, size, step > 0 ? 0 : -1, high), step);
    firsts[axis] = sizes[axis] > 0 ? start : 0;
    strides[axis] = sizes[axis] > 1 ? step : 1;
  }
  return node.slice(x, firsts, strides, sizes);
}

Items pad(Node &node) {
  Value x = node.input(0);
  Shape pads = node.attributeOrInput("pads", 1).value_or(Shape());
  Shape axes = node.has(3) ? node.axes(node.knownInts(3), rankOf(x)) : range(0, rankOf(x));
  node.require(pads.size() == 2 * axes.size(), "Pad needs two sizes for each axis");
  Shape low(rankOf(x), 0);
  Shape high = low;
  for (auto [entry, axis] : llvm::enumerate(axes)) {
    int64_t size = shapeOf(x)[axis];
    int64_t before = node.checkedSize(pads[entry], "a pad", -size);
    int64_t after = node.checkedSize(pads[axes.size() + entry], "a pad", -size);
    low[axis] = std::max<int64_t>(before, 0);
    high[axis] = std::max<int64_t>(after, 0);
    // A negative pad crops.
    x = node.sliceAxis(x, axis, low[axis] - before, size + before - low[axis] + after - high[axis]);
  }
  StringRef mode = node.getChoice("mode", {"constant", "edge", "reflect", "wrap"});
  Value value = node.has(2) && sizeOf(node.input(2))
                    ? node.scalarInput(2)
                    : node.fill(node.getFloat("value"), {}, elementTypeOf(x));
  return node.pad(x, value, symbolizePadMode(mode).value_or(PadMode::Constant), low, high);
}

Items depthToSpace(Node &node) {
  Value x = node.input(0, 4);
  int64_t block = node.checkedSize(node.getInt("blocksize"), "'blocksize'");
  Ints s = shapeOf(x);
  node.require(s[1] % (block * block) == 0, "the channels do not divide into blocks");
  int64_t depth = s[1] / (block * block);
  if (node.getChoice("mode", {"DCR", "CRD"}) == "DCR")
    x = node.transpose(node.reshape(x, {s[0], block, block, depth, s[2], s[3]}),
                       {0, 3, 4, 1, 5, 2});
  else
    x = node.transpose(node.reshape(x, {s[0], depth, block, block, s[2], s[3]}),
                       {0, 1, 4, 2, 5, 3});
  return node.reshape(x, {s[0], depth, s[2] * block, s[3] * block});
}

Items spaceToDepth(Node &node) {
  Value x = node.input(0, 4);
  int64_t block = node.checkedSize(node.getInt("blocksize"), "'blocksize'");
  Ints s = shapeOf(x);
  node.require(s[2] % block == 0 && s[3] % block == 0, "the sides do not divide into blocks");
  x = node.reshape(x, {s[0], s[1], s[2] / block, block, s[3] / block, block});
  return node.reshape(node.transpose(x, {0, 3, 5, 1, 2, 4}),
                      {s[0], s[1] * block * block, s[2] / block, s[3] / block});
}

} // namespace

Operators shapeOperators() {
  return {
      {"Concat", concat},
      {"Constant", constant, "not strings or sparse tensors"},
      {"ConstantOfShape", constantOfShape},
      {"DepthToSpace", depthToSpace},
      {"Expand", expand},
      {"EyeLike", eyeLike},
      {"Flatten", flattenTo2D},
      {"Identity", [](Node &n) { return n.items(); }},
      {"Pad", pad},
      {"Range", numberRange},
      {"Reshape", reshape},
      {"Shape", shape},
      {"Size", [](Node &n) { return n.integers(sizeOf(n.input(0)), {}, n.i64); }},
      {"Slice", slice},
      {"SpaceToDepth", spaceToDepth},
      {"Split", splitNode},
      {"Squeeze", squeeze},
      {"Tile", tile},
      {"Transpose", transpose},
      {"Unsqueeze", unsqueeze},
  };
}

} // namespace nnc::importer
