// Operators that slide a window over an [N, C, ...] tensor.
#include "compiler/onnx/operators/Activations.h"
#include "compiler/onnx/operators/Shared.h"

namespace nnc::importer {
namespace {

/// A node's window over the spatial axes of its input, with automatic padding resolved.
struct Window {
  Window(Node &node, Ints input, Ints size)
      : rank(std::ssize(input)), input(input), size(size), overhang(rank, 0),
        padding(node.getChoice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"})) {
    perAxis(node, "the window", size, rank, 1);
    strides = perAxis(node, "'strides'", node.getInts("strides", Shape(rank, 1)), rank, 1);
    dilations = perAxis(node, "'dilations'", node.getInts("dilations", Shape(rank, 1)), rank, 1);
    pads = perAxis(node, "'pads'", node.getInts("pads", Shape(2 * rank, 0)), 2 * rank, 0);
    if (padding != "NOTSET")
      pads.assign(2 * rank, 0);
  }

  static Shape perAxis(Node &node, StringRef what, Ints values, int64_t count, int64_t least) {
    node.require(std::ssize(values) == count,
                 what + " has " + Twine(values.size()) + " entries, but needs " + Twine(count));
    for (int64_t value : values)
      node.checkedSize(value, "an entry of " + what, least);
    return Shape(values);
  }

  /// The window of a convolution or pool, which also works out its output.
  static Window sliding(Node &node, Ints input, Ints size) {
    Window window(node, input, size);
    for (int64_t axis = 0; axis < window.rank; ++axis)
      window.output.push_back(window.slide(node, axis));
    return window;
  }

  int64_t extent(int64_t axis) const { return (size[axis] - 1) * dilations[axis] + 1; }
  bool padsToSame() const { return padding.starts_with("SAME"); }

  void splitPadding(int64_t axis, int64_t total) {
    pads[axis] = padding == "SAME_UPPER" ? total / 2 : total - total / 2;
    pads[rank + axis] = total - pads[axis];
  }

  int64_t slide(Node &node, int64_t axis) {
    int64_t stride = strides[axis];
    if (padsToSame()) {
      int64_t last = llvm::divideCeilSigned(input[axis], stride) - 1;
      splitPadding(axis, std::max<int64_t>(0, last * stride + extent(axis) - input[axis]));
    }
    int64_t slack = input[axis] + pads[axis] + pads[rank + axis] - extent(axis);
    int64_t last = llvm::divideFloorSigned(slack, stride);
    // Rounding up adds a window, unless that would start in the padding at the end.
    if (node.getFlag("ceil_mode") && padding == "NOTSET") {
      last = llvm::divideCeilSigned(slack, stride);
      last -= last * stride >= input[axis] + pads[axis];
      int64_t beyond = last * stride - slack;
      overhang[axis] = std::max<int64_t>(beyond, 0);
      pads[rank + axis] = std::max<int64_t>(pads[rank + axis] + std::min<int64_t>(beyond, 0), 0);
    }
    node.require(last >= 0, "the window " + describe(size) + " is larger than the padded input " +
                                describe(input));
    return last + 1;
  }

  /// Where tap `tap` of the window for output `at` lies in the input, which may be outside it.
  Scalars source(Indices at, Indices tap) const {
    Scalars indices;
    for (int64_t axis = 0; axis < rank; ++axis)
      indices.push_back(at[axis] * strides[axis] + tap[axis] * dilations[axis] - pads[axis]);
    return indices;
  }

  int64_t rank;
  Shape input, size, strides, dilations, pads, overhang, output;
  StringRef padding;
};

Ints spatial(Value value) { return shapeOf(value).drop_front(2); }

Value addBias(Node &node, Value result, int64_t index) {
  if (!node.has(index))
    return result;
  Value bias = node.input(index, 1);
  node.require(sizeOf(bias) == shapeOf(result)[1], "the bias needs one entry per output channel");
  return node.add(result, node.alignAt(bias, 0, rankOf(result) - 1));
}

/// The window that `weights` has, which `kernel_shape` may only repeat.
Ints windowOf(Node &node, Value input, Value weights) {
  node.require(rankOf(input) >= 3 && rankOf(input) == rankOf(weights),
               "the input " + describe(shapeOf(input)) + " and the weights " +
                   describe(shapeOf(weights)) + " need the same rank, of at least 3");
  node.require(Ints(node.getInts("kernel_shape", spatial(weights))) == spatial(weights),
               "'kernel_shape' disagrees with the weights " + describe(shapeOf(weights)));
  return spatial(weights);
}

Value convolution(Node &node) {
  Value x = node.input(0);
  return addBias(node, convolve(node, x, node.input(1)), 2);
}

Items fusedConvolution(Node &node) {
  Value result = convolution(node);
  return applyFusedActivation(node, node.has(3) ? node.add(result, node.input(3)) : result);
}

Items transposedConvolution(Node &node) {
  Value x = node.inputOfRankAtLeast(0, 3);
  Value weights = node.input(1);
  Window window(node, spatial(x), windowOf(node, x, weights));
  int64_t rank = window.rank;
  Shape extra = Window::perAxis(node, "'output_padding'",
                                node.getInts("output_padding", Shape(rank, 0)), rank, 0);
  // Some exporters put the batch and the channels in front.
  Shape wanted(Ints(node.getInts("output_shape")).take_back(rank));
  if (!wanted.empty())
    Window::perAxis(node, "'output_shape'", wanted, rank, 1);

  for (int64_t axis = 0; axis < rank; ++axis) {
    if (!wanted.empty() || window.padsToSame()) {
      int64_t stride = window.strides[axis];
      int64_t total = stride * (window.input[axis] - 1) + extra[axis] + window.extent(axis) -
                      (wanted.empty() ? stride * window.input[axis] : wanted[axis]);
      window.splitPadding(axis, std::max<int64_t>(total, 0));
      window.pads[rank + axis] += std::min<int64_t>(total, 0);
    }
    window.pads[rank + axis] -= extra[axis];
  }
  return addBias(node,
                 node.convTranspose(x, weights, window.strides, window.dilations, window.pads,
                                    node.getInt("group")),
                 2);
}

/// A convolution as a matrix product. `sample` gets a batch, a channel, an output position and a
/// tap of the window.
Value convolveSamples(Node &node, Value x, Value weights, const Window &window,
                      llvm::function_ref<Scalar(Scalar, Scalar, Indices, Indices)> sample) {
  int64_t groups = node.checkedSize(node.getInt("group"), "'group'");
  int64_t batch = shapeOf(x)[0];
  int64_t filters = shapeOf(weights)[0];
  int64_t channels = shapeOf(weights)[1];
  node.require(channels * groups == shapeOf(x)[1] && filters % groups == 0,
               "the weights " + describe(shapeOf(weights)) + " do not fit the input " +
                   describe(shapeOf(x)) + " in " + Twine(groups) + " groups");
  Shape shape = {batch, channels * groups};
  shape.append(window.size);
  shape.append(window.output);
  Value patches = node.generate(shape, elementTypeOf(x), [&](Indices at) {
    return sample(at[0], at[1], at.take_back(window.rank), at.slice(2, window.rank));
  });
  int64_t depth = channels * product(window.size);
  Value result = node.matmul(node.reshape(weights, {groups, filters / groups, depth}),
                             node.reshape(patches, {batch, groups, depth, product(window.output)}));
  return node.reshape(result, spliced(window.output, 0, 0, {batch, filters}));
}

Items deformableConvolution(Node &node) {
  Value x = node.input(0, 4);
  Value weights = node.input(1, 4);
  Value offsets = node.input(2, 4);
  Window window = Window::sliding(node, spatial(x), windowOf(node, x, weights));
  int64_t groups = node.checkedSize(node.getInt("offset_group"), "'offset_group'");
  int64_t taps = product(window.size);
  auto shapeWith = [&](int64_t channels) {
    return spliced(window.output, 0, 0, {shapeOf(x)[0], channels});
  };
  node.require(shapeOf(x)[1] % groups == 0 &&
                   Shape(shapeOf(offsets)) == shapeWith(2 * groups * taps),
               "the offsets must have the shape " + describe(shapeWith(2 * groups * taps)));
  node.require(!node.has(4) || Shape(shapeOf(node.input(4))) == shapeWith(groups * taps),
               "the mask must have the shape " + describe(shapeWith(groups * taps)));

  auto sample = [&](Scalar n, Scalar c, Indices at, Indices tap) {
    Scalar slot = c / (shapeOf(x)[1] / groups) * taps + flatten(tap, window.size);
    Scalars source = window.source(at, tap);
    Scalar value = bilinear(
        source[0] + read(offsets, {n, 2 * slot, at[0], at[1]}),
        source[1] + read(offsets, {n, 2 * slot + 1, at[0], at[1]}),
        [&](Scalar row, Scalar column) { return readOrZero(x, {n, c, row, column}, 2); },
        std::plus());
    return node.has(4) ? value * read(node.input(4), {n, slot, at[0], at[1]}) : value;
  };
  return addBias(node, convolveSamples(node, x, weights, window, sample), 3);
}

Window poolWindow(Node &node, Value x) {
  node.require(rankOf(x) >= 3, "a pool's input needs a batch, channels and a spatial axis");
  return Window::sliding(node, spatial(x), node.getInts("kernel_shape"));
}

Value pool(Node &node, Value x, Combiner kind) {
  Window window = poolWindow(node, x);
  return node.pool(x, kind, window.size, window.strides, window.dilations, window.pads,
                   window.overhang, node.getFlag("count_include_pad"));
}

/// Where in the whole of `x` each of `maxima` first occurs within its window.
Value positionsOfMaxima(Node &node, Value x, Value maxima) {
  Window window = poolWindow(node, x);
  bool columnMajor = node.getFlag("storage_order");
  Shape order = columnMajor ? Shape(llvm::reverse(window.input)) : window.input;
  int64_t taps = node.checkedSize(Builder::fits(window.size) ? product(window.size) : -1,
                                  "the size of the window");
  return node.generate(shapeOf(maxima), node.i64, [&](Indices at) {
    Scalar greatest = read(maxima, at);
    Scalar position = loop(0, taps, {-1}, [&](Scalar tap, Indices found) {
      Scalars source = window.source(at.drop_front(2), unflatten(tap, window.size));
      Scalar value = read(x, spliced(at, 2, window.rank, source));
      Scalar matches = (found[0] < 0) & ((value == greatest) | isNan(value));
      for (auto [index, size] : llvm::zip_equal(source, window.input))
        matches = matches & (index >= 0) & (index < size);
      if (columnMajor)
        std::reverse(source.begin(), source.end());
      return Scalars{select(matches, flatten(source, order), found[0])};
    })[0];
    return (at[0] * shapeOf(x)[1] + at[1]) * product(order) + position;
  });
}

Items maxPool(Node &node) {
  Value x = node.input(0);
  Value real = isFloat(x) ? x : node.convert(x, node.f32);
  Value maxima = node.convert(pool(node, real, Combiner::Max), elementTypeOf(x));
  return {maxima, node.wants(1) ? positionsOfMaxima(node, x, maxima) : nullptr};
}

/// Whether `positions` count the elements of a tensor of `shape`, as a MaxPool's indices do.
bool werePickedFrom(Value positions, Ints shape) {
  auto search = positions.getDefiningOp<GenerateOp>();
  return search && llvm::is_contained(llvm::map_range(search.getInputs(), shapeOf), shape);
}

Items maxUnpool(Node &node) {
  Value x = node.inputOfRankAtLeast(0, 3);
  Window window(node, spatial(x), node.getInts("kernel_shape"));
  Shape shape(shapeOf(x));
  for (int64_t axis = 0; axis < window.rank; ++axis)
    shape[axis + 2] = (window.input[axis] - 1) * window.strides[axis] + window.size[axis] -
                      window.pads[axis] - window.pads[window.rank + axis];
  Shape wanted = node.has(2)
                     ? Window::perAxis(node, "'output_shape'", node.knownInts(2), rankOf(x), 0)
                     : shape;
  // Other indices count in the shape that the window implies, as ONNX's own test has it.
  if (werePickedFrom(node.input(1), wanted))
    shape = wanted;
  Value zeros = node.fill(0, shape, elementTypeOf(x));
  Value positions =
      node.map({node.input(1)}, node.i32, [&](Scalar i) { return checkedIndex(i, sizeOf(zeros)); });
  node.require(shapeOf(positions) == shapeOf(x),
               "the indices must have the shape " + describe(shapeOf(x)));
  auto asLine = [&](Value tensor) { return node.reshape(tensor, {1, sizeOf(tensor), 1}); };
  Value result =
      node.reshape(node.scatter(asLine(zeros), asLine(positions), asLine(x), std::nullopt), shape);
  Shape growth;
  for (auto [size, filled] : llvm::zip_equal(wanted, shape))
    growth.push_back(size - filled);
  return node.pad(result, nullptr, PadMode::Constant, Shape(shape.size(), 0), growth);
}

Lowering globalPool(Combiner kind) {
  return [=](Node &node) { return reduceSpatial(node, node.input(0), kind); };
}

Lowering lpPool(Value (*total)(Node &, Value, Combiner)) {
  return [=](Node &node) {
    auto p = static_cast<double>(node.checkedSize(node.getInt("p"), "'p'"));
    Value powers = node.map({node.input(0)}, node.f32, [&](Scalar x) { return pow(abs(x), p); });
    return node.map({total(node, powers, Combiner::Sum)}, elementTypeOf(node.input(0)),
                    [&](Scalar x) { return pow(x, 1 / p); });
  };
}

Items columnsToImage(Node &node) {
  Value columns = node.input(0, 3);
  Shape image = node.knownInts(1);
  Window::perAxis(node, "'image_shape'", image, std::clamp<int64_t>(std::ssize(image), 1, kMaxRank),
                  1);
  Window window = Window::sliding(node, image, node.knownInts(2));
  node.require(Builder::fits(window.size) && Builder::fits(window.output) &&
                   shapeOf(columns)[1] % product(window.size) == 0 &&
                   shapeOf(columns)[2] == product(window.output),
               "the columns " + describe(shapeOf(columns)) +
                   " do not fit the image and its blocks");
  int64_t taps = product(window.size);
  Shape shape = spliced(image, 0, 0, {shapeOf(columns)[0], shapeOf(columns)[1] / taps});
  node.require(isFloat(columns), "Col2Im supports only floats");
  return node.generate(shape, elementTypeOf(columns), [&](Indices at) {
    return sum(0, taps, [&](Scalar tap) {
      Scalars first = window.source(Scalars(window.rank, 0), unflatten(tap, window.size));
      Scalars block;
      Scalar covers = true;
      for (int64_t axis = 0; axis < window.rank; ++axis) {
        Scalar distance = at[axis + 2] - first[axis];
        block.push_back(distance / window.strides[axis]);
        covers = covers & (distance >= 0) & (distance % window.strides[axis] == 0) &
                 (block.back() < window.output[axis]);
      }
      return select(covers,
                    read(columns, {at[0], at[1] * taps + tap, flatten(block, window.output)}), 0);
    });
  });
}

} // namespace

Value convolve(Node &node, Value input, Value weights) {
  Ints size = windowOf(node, input, weights);
  Window window = Window::sliding(node, spatial(input), size);
  return node.conv(input, weights, window.strides, window.dilations, window.pads,
                   node.getInt("group", 1));
}

Value averagePool(Node &node, Value input) { return pool(node, input, Combiner::Mean); }

Value reduceSpatial(Node &node, Value x, Combiner kind) {
  return node.reduce(x, kind, range(2, std::max<int64_t>(2, rankOf(x))));
}

Operators convolutionOperators() {
  return {
      {"AveragePool", [](Node &n) { return averagePool(n, n.input(0)); }},
      {"Col2Im", columnsToImage, "floats only"},
      {"Conv", convolution, "one to three spatial axes"},
      {"ConvTranspose", transposedConvolution, "one to three spatial axes"},
      {"DeformConv", deformableConvolution, "two spatial axes"},
      {"GlobalAveragePool", globalPool(Combiner::Mean)},
      {"GlobalLpPool", lpPool(reduceSpatial)},
      {"GlobalMaxPool", globalPool(Combiner::Max)},
      {"LpPool", lpPool(pool)},
      {"MaxPool", maxPool},
      {"MaxUnpool", maxUnpool,
       "indices count in `output_shape` if they come straight from a MaxPool of that shape; "
       "otherwise the result is padded to it"},
      {"com.microsoft.FusedConv", fusedConvolution},
  };
}

} // namespace nnc::importer
