// Operators that choose elements by indices in their inputs.
#include "compiler/onnx/operators/Shared.h"

namespace nnc::importer {
namespace {

/// `indices` into an axis of `size`, as i32. Constant ones are thereby checked while compiling.
Value checked(Node &node, Value indices, int64_t size) {
  node.require(size > 0 || sizeOf(indices) == 0, "cannot index an empty axis");
  return node.map({indices}, node.i32,
                  [&](Scalar index) { return checkedIndex(index, std::max<int64_t>(size, 1)); });
}

Value gatherAlong(Node &node, Value data, Value given, int64_t axis) {
  Value indices = checked(node, given, shapeOf(data)[axis]);
  Shape shape = spliced(shapeOf(data), axis, 1, shapeOf(indices));
  if (std::optional<HostTensor> known =
          sizeOf(indices) ? node.tryEvaluate(indices) : std::nullopt) {
    std::vector<int64_t> list = known->toIntegers();
    int64_t step = list.size() > 1 ? list[1] - list[0] : 1;
    auto uneven = [&](int64_t a, int64_t b) { return b - a != step; };
    if (step != 0 && std::adjacent_find(list.begin(), list.end(), uneven) == list.end())
      return node.reshape(node.sliceAxis(data, axis, list[0], std::ssize(list), step), shape);
  }
  int64_t rank = rankOf(indices);
  return node.generate(shape, elementTypeOf(data), [&](Indices at) {
    return read(data, spliced(at, axis, rank, read(indices, at.slice(axis, rank))));
  });
}

Items gather(Node &node) {
  Value data = node.input(0);
  return gatherAlong(node, data, node.input(1), node.axis(node.getInt("axis"), rankOf(data)));
}

/// The indices of GatherElements or ScatterElements, which replace one axis of each position.
struct ElementIndices {
  explicit ElementIndices(Node &node) {
    Ints data = shapeOf(node.input(0));
    axis = node.axis(node.getInt("axis"), std::ssize(data));
    indices = checked(node, node.input(1, std::ssize(data)), data[axis]);
    shape = Shape(shapeOf(indices));
    for (int64_t other = 0; other < std::ssize(data); ++other)
      node.require(other == axis || shape[other] <= data[other],
                   "the indices " + describe(shape) + " do not fit the data " + describe(data));
  }
  Scalars locate(Indices at) const { return spliced(at, axis, 1, read(indices, at)); }

  Value indices;
  int64_t axis;
  Shape shape;
};

/// The indices of GatherND or ScatterND, whose last axis holds several coordinates.
struct TupleIndices {
  explicit TupleIndices(Node &node)
      : data(shapeOf(node.input(0))), indices(node.inputOfRankAtLeast(1, 1)),
        batch(node.getInt("batch_dims")), outer(rankOf(indices) - 1),
        depth(shapeOf(indices).back()) {
    node.require(batch >= 0 && batch <= outer && batch + depth <= std::ssize(data) &&
                     shapeOf(indices).take_front(batch) == data.take_front(batch) &&
                     product(data.slice(batch, depth)) > 0,
                 "the indices " + describe(shapeOf(indices)) + " do not fit the data " +
                     describe(data));
    shape = spliced(data, 0, batch + depth, shapeOf(indices).drop_back());
  }
  Scalars locate(Indices at) const {
    Scalars tuple;
    for (int64_t entry = 0; entry < depth; ++entry)
      tuple.push_back(
          checkedIndex(read(indices, spliced(at.take_front(outer), outer, 0, Scalar(entry))),
                       data[batch + entry]));
    return spliced(at, batch, outer - batch, tuple);
  }

  Ints data;
  Value indices;
  int64_t batch, outer, depth;
  Shape shape;
};

template <typename Locator>
Items gatherBy(Node &node) {
  Value data = node.input(0);
  Locator locator(node);
  return node.generate(locator.shape, elementTypeOf(data),
                       [&](Indices at) { return read(data, locator.locate(at)); });
}

/// Scatters along the `count` axes of the data from `first` on, taken as one. There is one of
/// `positions` for each update, or for each slice of the axes that follow.
Items scatterAlong(Node &node, int64_t first, int64_t count, Value positions, Ints shapeOfUpdates) {
  Value data = node.input(0), updates = node.input(2);
  node.require(shapeOf(updates) == shapeOfUpdates,
               "the updates must have the shape " + describe(shapeOfUpdates));
  StringRef mode = node.getChoice("reduction", {"none", "add", "mul", "min", "max"});
  if (sizeOf(updates) == 0)
    return data;
  Ints shape = shapeOf(data);
  int64_t outer = product(shape.take_front(first)),
          inner = product(shape.drop_front(first + count));
  int64_t length = sizeOf(updates) / outer / inner;
  Value result =
      node.scatter(node.reshape(data, {outer, product(shape.slice(first, count)), inner}),
                   node.reshape(positions, {outer, length, sizeOf(positions) / outer / length}),
                   node.reshape(updates, {outer, length, inner}),
                   symbolizeCombiner(mode == "add"   ? "sum"
                                     : mode == "mul" ? "product"
                                                     : mode));
  return node.reshape(result, shape);
}

Items scatterElements(Node &node) {
  Ints data = shapeOf(node.input(0));
  ElementIndices locator(node);
  if (spliced(locator.shape, locator.axis, 1, data[locator.axis]) == Shape(data))
    return scatterAlong(node, locator.axis, 1, locator.indices, locator.shape);
  Value positions = node.generate(locator.shape, node.i32,
                                  [&](Indices at) { return flatten(locator.locate(at), data); });
  return scatterAlong(node, 0, std::ssize(data), positions, locator.shape);
}

Items scatterTuples(Node &node) {
  TupleIndices locator(node);
  Value positions = node.generate(shapeOf(locator.indices).drop_back(), node.i32, [&](Indices at) {
    return flatten(locator.locate(at), locator.data.take_front(locator.depth));
  });
  return scatterAlong(node, 0, locator.depth, positions, locator.shape);
}

Items tensorScatter(Node &node) {
  Value cache = node.input(0);
  Value update = node.input(1, rankOf(cache));
  int64_t axis = node.axis(node.getInt("axis"), rankOf(cache));
  int64_t size = shapeOf(cache)[axis];
  int64_t length = shapeOf(update)[axis];
  node.require(axis > 0 && length <= size &&
                   spliced(shapeOf(update), axis, 1, size) == Shape(shapeOf(cache)) &&
                   (!node.has(2) || sizeOf(node.input(2, 1)) == shapeOf(cache)[0]),
               "the update and its indices do not fit the cache " + describe(shapeOf(cache)));
  bool circular = node.getChoice("mode", {"linear", "circular"}) == "circular";
  return node.generate(shapeOf(cache), elementTypeOf(cache), [&](Indices at) {
    Scalar offset = at[axis];
    if (node.has(2)) {
      Scalar start = read(node.input(2), at[0]);
      offset = circular ? (offset + size - checkedIndex(start % size, size)) % size
                        : offset - checkedIndex(start, size - length + 1);
    }
    return select((offset >= 0) & (offset < length), read(update, spliced(at, axis, 1, offset)),
                  read(cache, at));
  });
}

Items oneHot(Node &node) {
  Value indices = node.input(0);
  Value values = node.input(2, 1);
  node.require(sizeOf(values) == 2, "OneHot needs two values, for off and on");
  int64_t depth = node.checkedSize(node.knownInt(1), "the depth");
  int64_t axis = node.axis(node.getInt("axis"), rankOf(indices) + 1);
  return node.generate(spliced(shapeOf(indices), axis, 0, depth), elementTypeOf(values),
                       [&](Indices at) {
                         Scalar index = read(indices, spliced(at, axis, 1, {})).to(node.i64);
                         Scalar isOn = (index == at[axis]) | (index == at[axis] - depth);
                         return select(isOn, read(values, {1}), read(values, {0}));
                       });
}

Items triangle(Node &node) {
  Value x = node.inputOfRankAtLeast(0, 2);
  Ints sides = shapeOf(x).take_back(2);
  Value diagonal = node.map({node.has(1) ? node.scalarInput(1) : node.fill(0, {}, node.i64)},
                            node.i32, [&](Scalar k) { return clamp(k, -sides[0], sides[1]); });
  return node.map({x, node.positionsAlong(sides, 0), node.positionsAlong(sides, 1), diagonal},
                  [&](Scalar value, Scalar row, Scalar column, Scalar k) {
                    return select(node.getFlag("upper") ? column - row >= k : column - row <= k,
                                  value, Scalar(0).to(value.getElementType()));
                  });
}

Items reverseSequence(Node &node) {
  Value x = node.inputOfRankAtLeast(0, 2);
  Shape axes = node.axes({node.getInt("batch_axis"), node.getInt("time_axis")}, 2);
  node.require(sizeOf(node.input(1, 1)) == shapeOf(x)[axes[0]],
               "ReverseSequence needs one length for each sequence");
  Value lengths = checked(node, node.input(1), shapeOf(x)[axes[1]] + 1);
  return node.generate(shapeOf(x), elementTypeOf(x), [&](Indices at) {
    Scalar length = read(lengths, at[axes[0]]);
    Scalar time = at[axes[1]];
    return read(x, spliced(at, axes[1], 1, select(time < length, length - 1 - time, time)));
  });
}

/// The positions of the true elements of `condition`, which must be known.
Shape truePositions(Node &node, Value condition, const Twine &what) {
  Value flags = node.convert(condition, node.boolean);
  std::optional<HostTensor> known = node.tryEvaluate(flags);
  if (!known)
    node.failAsUnknown(flags, what);
  std::vector<int64_t> values = known->toIntegers();
  return llvm::filter_to_vector(llvm::seq(known->size()),
                                [&](int64_t i) { return values[i] != 0; });
}

Items nonZero(Node &node) {
  Value x = node.input(0);
  Shape positions = truePositions(node, x, "NonZero's input");
  Value list = node.integers(positions, {std::ssize(positions)}, node.i32);
  return node.generate({rankOf(x), sizeOf(list)}, node.i64, [&](Indices at) {
    Scalars indices = unflatten(read(list, at[1]), shapeOf(x));
    Scalar result = 0;
    for (auto [axis, index] : llvm::enumerate(indices))
      result = select(at[0] == axis, index, result);
    return result;
  });
}

Items compress(Node &node) {
  Value x = node.input(0);
  if (!node.hasAttribute("axis"))
    x = node.reshape(x, {sizeOf(x)});
  Shape positions = truePositions(node, node.input(1, 1), "Compress's condition");
  return gatherAlong(node, x, node.integers(positions, {std::ssize(positions)}, node.i32),
                     node.axis(node.getInt("axis"), rankOf(x)));
}

} // namespace

Operators indexingOperators() {
  return {
      {"Compress", compress, "the condition must be known when compiling"},
      {"Gather", gather},
      {"GatherElements", gatherBy<ElementIndices>},
      {"GatherND", gatherBy<TupleIndices>},
      {"NonZero", nonZero, "the input must be known when compiling"},
      {"OneHot", oneHot},
      {"ReverseSequence", reverseSequence},
      {"Scatter", scatterElements},
      {"ScatterElements", scatterElements},
      {"ScatterND", scatterTuples},
      {"TensorScatter", tensorScatter},
      {"Trilu", triangle},
  };
}

} // namespace nnc::importer
