// Operators that combine, accumulate or rank the elements along axes.
#include "compiler/onnx/operators/Shared.h"

namespace nnc::importer {
namespace {

using Reduction = std::function<Value(Node &, Value, Ints)>;

Value dropAxes(Node &node, Value reduced, Ints axes) {
  Shape shape(shapeOf(reduced));
  if (!node.getFlag("keepdims"))
    for (int64_t axis : llvm::reverse(axes))
      shape.erase(shape.begin() + axis);
  return node.reshape(reduced, shape);
}

/// Handles the axes, and the result's shape and type, for `compute`.
Lowering reduction(Reduction compute) {
  return [compute = std::move(compute)](Node &node) {
    Value x = node.input(0);
    Shape axes = node.axes(node.attributeOrInput("axes", 1).value_or(Shape()), rankOf(x));
    if (axes.empty() && !node.getFlag("noop_with_empty_axes"))
      axes = range(0, rankOf(x));
    llvm::sort(axes);
    return dropAxes(node, node.convert(compute(node, x, axes), elementTypeOf(x)), axes);
  };
}

Lowering plain(Combiner kind) {
  return reduction([=](Node &node, Value x, Ints axes) {
    if (elementTypeOf(x).isInteger(1))
      x = node.convert(x, node.u8);
    return node.reduce(x, kind, axes);
  });
}

/// `after` of the sum of `before` of each element. A half could not hold the terms.
Lowering sumOf(Scalar (*before)(Scalar), Scalar (*after)(Scalar)) {
  return reduction([=](Node &node, Value x, Ints axes) {
    Type type = isFloat(x) ? node.f32 : elementTypeOf(x);
    Value terms = before ? node.map({x}, type, before) : node.convert(x, type);
    Value total = node.reduce(terms, Combiner::Sum, axes);
    return after ? node.map({total}, after) : total;
  });
}

Scalar square(Scalar x) { return x * x; }

Value mean(Node &node, Value x, Ints axes) {
  if (isFloat(x))
    return node.reduce(x, Combiner::Mean, axes);
  Value total =
      node.reduce(node.convert(x, elementTypeOf(x).isInteger(64) ? elementTypeOf(x) : node.i64),
                  Combiner::Sum, axes);
  int64_t count = 1;
  for (int64_t axis : axes)
    count *= std::max<int64_t>(shapeOf(x)[axis], 1);
  return node.map({total}, [&](Scalar t) { return t / count; });
}

Value logSumExp(Node &node, Value x, Ints axes) {
  Value shift = node.map({node.reduce(x, Combiner::Max, axes)}, node.f32,
                         [](Scalar greatest) { return select(isInf(greatest), 0, greatest); });
  Value terms = node.map({x, shift}, node.f32, [](Scalar v, Scalar s) { return exp(v - s); });
  return node.map({node.reduce(terms, Combiner::Sum, axes), shift},
                  [](Scalar total, Scalar s) { return log(total) + s; });
}

Lowering argument(Combiner kind) {
  return [=](Node &node) {
    Value x = node.input(0);
    int64_t axis = node.axis(node.getInt("axis"), rankOf(x));
    node.require(shapeOf(x)[axis] > 0, "the axis to search is empty");
    Value best = positionOfExtreme(node, x, kind, axis, node.getFlag("select_last_index"));
    return dropAxes(node, node.convert(best, node.i64), axis);
  };
}

Items topK(Node &node) {
  Value x = node.input(0);
  int64_t axis = node.axis(node.getInt("axis"), rankOf(x));
  int64_t count = node.opset() < 10 ? node.getInt("k") : node.knownInt(1);
  node.require(count >= 0 && count <= shapeOf(x)[axis], "K is " + Twine(count) +
                                                            ", but the axis has " +
                                                            Twine(shapeOf(x)[axis]) + " elements");
  Value order = node.sort(x, axis, count, node.getInt("largest", 1) != 0);
  Value values = node.generate(shapeOf(order), elementTypeOf(x), [&](Indices at) {
    return read(x, spliced(at, axis, 1, read(order, at)));
  });
  return {values, node.convert(order, node.i64)};
}

Lowering cumulative(Combiner kind) {
  return [=](Node &node) {
    Value x = node.input(0);
    return forAxisInput(node, 1, rankOf(x), rankOf(x), [&](int64_t axis) {
      bool backward = node.getFlag("reverse");
      Value terms = backward ? reverse(node, x, axis) : x;
      if (node.getFlag("exclusive") && sizeOf(x) > 0) {
        Value first = node.fill(kind == Combiner::Product ? 1 : 0, spliced(shapeOf(x), axis, 1, 1),
                                elementTypeOf(x));
        terms = node.concat({first, node.sliceAxis(terms, axis, 0, shapeOf(x)[axis] - 1)}, axis);
      }
      Value running = node.scan(terms, kind, axis);
      return backward ? reverse(node, running, axis) : running;
    });
  };
}

} // namespace

Value positionOfExtreme(Node &node, Value input, Combiner kind, int64_t axis, bool last) {
  // NaN wins either way, and a sort takes it as the largest.
  bool negates = kind == Combiner::Min && isFloat(input);
  Value keys = negates ? node.map({input}, [](Scalar x) { return -x; }) : input;
  Value best =
      node.sort(last ? reverse(node, keys, axis) : keys, axis, 1, kind == Combiner::Max || negates);
  return last ? node.map({best}, [&](Scalar i) { return shapeOf(input)[axis] - 1 - i; }) : best;
}

Value forAxisInput(Node &node, int64_t index, int64_t rank, int64_t candidates,
                   llvm::function_ref<Value(int64_t)> along) {
  Value given = node.scalarInput(index);
  if (candidates == 0 || node.tryEvaluate(given))
    return along(node.axis(node.knownInt(index), rank));
  Value axis = node.map({given}, node.i32, [&](Scalar a) { return checkedIndex(a, rank); });
  Value result = along(0);
  for (int64_t candidate = 1; candidate < candidates; ++candidate) {
    Value other = along(candidate);
    if (other.getType() != result.getType())
      node.failAsUnknown(given, "the axis");
    Value chosen = node.map({axis}, node.boolean, [&](Scalar a) { return a == candidate; });
    result = where(node, chosen, other, result);
  }
  return result;
}

Operators reductionOperators() {
  return {
      {"ArgMax", argument(Combiner::Max)},
      {"ArgMin", argument(Combiner::Min)},
      {"CumProd", cumulative(Combiner::Product)},
      {"CumSum", cumulative(Combiner::Sum)},
      {"ReduceL1", sumOf(graph::abs, nullptr)},
      {"ReduceL2", sumOf(square, graph::sqrt)},
      {"ReduceLogSum", sumOf(nullptr, graph::log)},
      {"ReduceLogSumExp", reduction(logSumExp)},
      {"ReduceMax", plain(Combiner::Max)},
      {"ReduceMean", reduction(mean)},
      {"ReduceMin", plain(Combiner::Min)},
      {"ReduceProd", plain(Combiner::Product)},
      {"ReduceSum", plain(Combiner::Sum)},
      {"ReduceSumSquare", sumOf(square, nullptr)},
      {"TopK", topK},
  };
}

} // namespace nnc::importer
