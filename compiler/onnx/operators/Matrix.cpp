// Matrix products and determinants.
#include "compiler/onnx/operators/Activations.h"
#include "compiler/onnx/operators/Shared.h"

namespace nnc::importer {
namespace {

/// `graph.matmul`, for every element type.
Value multiplyMatrices(Node &node, Value lhs, Value rhs) {
  if (!elementTypeOf(lhs).isInteger(64))
    return node.matmul(lhs, rhs);
  node.require(shapeOf(lhs).back() == shapeOf(rhs)[rankOf(rhs) - 2],
               "cannot multiply " + describe(shapeOf(lhs)) + " by " + describe(shapeOf(rhs)));
  Value terms = node.multiply(node.reshape(lhs, spliced(shapeOf(lhs), rankOf(lhs), 0, 1)),
                              node.reshape(rhs, spliced(shapeOf(rhs), rankOf(rhs) - 2, 0, 1)));
  int64_t axis = rankOf(terms) - 2;
  return node.pick(node.reduce(terms, Combiner::Sum, axis), axis, 0);
}

Value scaled(Node &node, Value value, double factor) {
  return factor == 1 ? value : node.multiply(value, node.fill(factor, {}, node.f32));
}

Value gemm(Node &node) {
  Value a = node.input(0, 2);
  Value b = node.input(1, 2);
  if (node.getFlag("transA"))
    a = swapAxes(node, a, 0, 1);
  bool transposed = node.getFlag("transB");
  Value result = isFloat(a) ? node.matmul(a, b, transposed)
                            : multiplyMatrices(node, a, transposed ? swapAxes(node, b, 0, 1) : b);
  result = scaled(node, result, node.getFloat("alpha", 1));
  if (!node.has(2) || node.getFloat("beta", 1) == 0)
    return result;
  return node.add(result,
                  scaled(node, node.within(node.input(2), result), node.getFloat("beta", 1)));
}

Items fusedMatMul(Node &node) {
  auto operand = [&](int64_t index, StringRef batchFlag, StringRef flag) {
    Value value = node.input(index);
    int64_t rank = rankOf(value);
    // The rows then come before the batch axes.
    if (rank > 2 && node.getFlag(batchFlag))
      value = node.transpose(value, spliced(range(1, rank), rank - 2, 0, 0));
    return rank > 1 && node.getFlag(flag) ? swapAxes(node, value, rank - 2, rank - 1) : value;
  };
  Value lhs = operand(0, "transBatchA", "transA");
  return scaled(node, matrixProduct(node, lhs, operand(1, "transBatchB", "transB")),
                node.getFloat("alpha", 1));
}

/// Whether `query` of `batch` may see `key`. A mask holds lengths, or a flag for each key.
Scalar isUnmasked(Value mask, Scalar batch, Scalar query, Scalar key) {
  if (rankOf(mask) == 1)
    return key < read(mask, {batch});
  return (rankOf(mask) == 2 ? read(mask, {batch, key}) : read(mask, {batch, query, key})) > 0;
}

/// Self-attention, with the weights of the queries, keys and values side by side.
Items packedAttention(Node &node) {
  node.require(!node.has(4) && !node.getFlag("do_rotary") && !node.getFlag("unidirectional"),
               "past state, 'do_rotary' and 'unidirectional' are not supported");
  Value x = node.input(0, 3);
  Value packed = node.matmul(x, node.input(1, 2));
  if (node.has(2))
    packed = node.add(packed, node.input(2, 1));
  int64_t batch = shapeOf(x)[0], length = shapeOf(x)[1];
  int64_t heads = node.checkedSize(node.getInt("num_heads"), "'num_heads'");
  Shape widths = node.getInts("qkv_hidden_sizes", Shape(3, shapeOf(packed)[2] / 3));
  node.require(widths.size() == 3, "'qkv_hidden_sizes' needs three entries");
  Values parts = split(node, packed, 2, widths);
  for (auto [part, width] : llvm::zip(parts, widths))
    part = swapAxes(node, node.reshape(part, {batch, length, heads, width / heads}), 1, 2);

  double scale = node.getFloat("scale");
  Value scores = scaled(node, node.matmul(parts[0], parts[1], /*transposeRhs=*/true),
                        scale != 0 ? scale : 1 / std::sqrt(shapeOf(parts[0])[3]));
  if (node.has(5))
    scores = node.add(scores, node.input(5, 4));
  if (node.has(3)) {
    Value mask = node.input(3);
    Shape full{batch, length, length};
    node.require(rankOf(mask) > 0 && shapeOf(mask) == Ints(full).take_front(rankOf(mask)),
                 "the mask must have the shape [batch], [batch, keys] or [batch, queries, keys]");
    scores = node.add(scores, node.generate({batch, 1, length, length}, node.f32, [&](Indices at) {
      return select(isUnmasked(mask, at[0], at[2], at[3]), 0.0,
                    node.getFloat("mask_filter_value", -10000));
    }));
  }
  Value mixed = node.matmul(node.normalize(scores, Normalization::Softmax, {3}), parts[2]);
  return node.reshape(swapAxes(node, mixed, 1, 2), {batch, length, widths[2]});
}

/// An operand of Einsum, with a label for each axis. The axes of an ellipsis get control codes.
struct Term {
  Value value;
  std::string labels;

  bool has(char label) const { return llvm::is_contained(labels, label); }
  Shape sizes(StringRef wanted) const {
    return llvm::map_to_vector(wanted,
                               [&](char label) { return shapeOf(value)[labels.find(label)]; });
  }
  Value arranged(Node &node, StringRef order) const {
    return node.transpose(value, llvm::map_to_vector(order, [&](char label) {
                            return static_cast<int64_t>(labels.find(label));
                          }));
  }
};

std::string filtered(StringRef labels, llvm::function_ref<bool(char)> keep) {
  std::string result;
  for (char label : labels)
    if (keep(label) && !llvm::is_contained(result, label))
      result += label;
  return result;
}

/// Spells out an ellipsis of `count` axes. Its labels count down, so that they align at the right.
std::string expandLabels(Node &node, StringRef text, int64_t count) {
  auto [before, after] = text.split("...");
  node.require(llvm::all_of(before, llvm::isAlpha) && llvm::all_of(after, llvm::isAlpha),
               "'" + text + "' is not a term of an equation");
  std::string labels = before.str();
  for (int64_t axis = text.contains("...") ? count : 0; axis > 0; --axis)
    labels += static_cast<char>(axis);
  return labels + after.str();
}

/// Takes the diagonal where a label repeats, and sums over the labels that `needed` lacks.
Term simplified(Node &node, Term term, StringRef needed) {
  std::string distinct = filtered(term.labels, [](char) { return true; });
  if (distinct != term.labels) {
    node.require(term.sizes(term.labels) == Shape(shapeOf(term.value)),
                 "axes with the same label differ in size");
    term = {node.generate(term.sizes(distinct), elementTypeOf(term.value),
                          [&](Indices at) {
                            return read(term.value, llvm::map_to_vector(term.labels, [&](char l) {
                                          return at[distinct.find(l)];
                                        }));
                          }),
            distinct};
  }
  Shape axes;
  for (auto [axis, label] : llvm::enumerate(term.labels))
    if (!needed.contains(label))
      axes.push_back(static_cast<int64_t>(axis));
  std::string kept = filtered(term.labels, [&](char label) { return needed.contains(label); });
  return {node.reshape(node.reduce(term.value, Combiner::Sum, axes), term.sizes(kept)), kept};
}

/// Multiplies two terms, and sums over the labels that `needed` lacks.
Term contract(Node &node, Term a, Term b, StringRef needed) {
  a = simplified(node, a, needed.str() + b.labels);
  b = simplified(node, b, needed.str() + a.labels);
  std::string batch = filtered(a.labels, [&](char l) { return b.has(l) && needed.contains(l); });
  std::string inner = filtered(a.labels, [&](char l) { return !needed.contains(l); });
  std::string rows = filtered(a.labels, [&](char l) { return !b.has(l); });
  std::string columns = filtered(b.labels, [&](char l) { return !a.has(l); });

  // Summed axes broadcast too, which a matrix product would not do for them.
  Shape depth = a.sizes(inner);
  for (auto [size, other] : llvm::zip_equal(depth, b.sizes(inner)))
    size = size == 1 ? other : size;
  auto matrix = [&](const Term &term, const std::string &outer, bool innerFirst) {
    Shape lead = term.sizes(batch);
    Shape free = term.sizes(outer);
    int64_t at = std::ssize(lead) + (innerFirst ? 0 : std::ssize(free));
    Value value = term.arranged(node, batch + (innerFirst ? inner + outer : outer + inner));
    value = node.broadcast(value, spliced(shapeOf(value), at, std::ssize(depth), depth));
    lead.append({product(innerFirst ? depth : free), product(innerFirst ? free : depth)});
    return node.reshape(value, lead);
  };
  Value lhs = matrix(a, rows, false);
  Value result = multiplyMatrices(node, lhs, matrix(b, columns, true));
  Shape shape(shapeOf(result).drop_back(2));
  shape.append(a.sizes(rows));
  shape.append(b.sizes(columns));
  return {node.reshape(result, shape), batch + rows + columns};
}

Items einsum(Node &node) {
  std::string equation = node.getString("equation").str();
  std::erase(equation, ' ');
  auto [left, right] = StringRef(equation).split("->");
  SmallVector<StringRef> texts;
  left.split(texts, ',');
  node.require(std::ssize(texts) == node.numInputs(), "the equation needs one term for each input");

  std::vector<Term> terms;
  std::string all;
  for (auto [text, value] : llvm::zip_equal(texts, node.inputs())) {
    terms.push_back({value, expandLabels(node, text, rankOf(value) + 3 - std::ssize(text))});
    node.require(std::ssize(terms.back().labels) == rankOf(value),
                 "'" + text + "' does not fit the shape " + describe(shapeOf(value)));
    all += terms.back().labels;
  }
  std::string implicit = filtered(
      all, [&](char label) { return llvm::isAlpha(label) && llvm::count(all, label) == 1; });
  llvm::sort(implicit);
  std::string output =
      expandLabels(node, StringRef(equation).contains("->") ? right.str() : "..." + implicit,
                   std::ssize(filtered(all, [](char label) { return !llvm::isAlpha(label); })));
  node.require(filtered(output, [&](char label) { return llvm::is_contained(all, label); }) ==
                   output,
               "the equation's result repeats a label, or has one that no input has");

  Term result = terms[0];
  for (size_t next = 1; next < terms.size(); ++next) {
    std::string needed = output;
    for (const Term &later : llvm::drop_begin(terms, next + 1))
      needed += later.labels;
    result = contract(node, result, terms[next], needed);
  }
  return node.convert(simplified(node, result, output).arranged(node, output),
                      elementTypeOf(node.input(0)));
}

/// Gaussian elimination with pivoting. Each step leaves a matrix that is one row smaller.
Items determinant(Node &node) {
  Value x = node.inputOfRankAtLeast(0, 2);
  Ints batch = shapeOf(x).drop_back(2);
  int64_t count = product(batch);
  int64_t side = shapeOf(x).back();
  node.require(shapeOf(x)[batch.size()] == side, "Det needs square matrices");
  node.unroll(side);
  Value rest = node.reshape(x, {count, side, side});
  Value result = node.fill(1, {count}, node.f32);
  for (; side > 0; --side) {
    Value sizes = node.map({node.pick(rest, 2, 0)}, graph::abs);
    Value pivots = positionOfExtreme(node, sizes, Combiner::Max, 1);
    result = node.generate({count}, node.f32, [&](Indices at) {
      Scalar pivot = read(pivots, {at[0], 0});
      return read(result, at) * read(rest, {at[0], pivot, 0}) * select(pivot == 0, 1.0, -1.0);
    });
    rest = node.generate({count, side - 1, side - 1}, node.f32, [&](Indices at) {
      Scalar pivot = read(pivots, {at[0], 0});
      Scalar row = select(at[1] + 1 == pivot, 0, at[1] + 1);
      Scalar lead = read(rest, {at[0], pivot, 0});
      Scalar factor = select(lead == 0, 0, read(rest, {at[0], row, 0}) / lead);
      return read(rest, {at[0], row, at[2] + 1}) - factor * read(rest, {at[0], pivot, at[2] + 1});
    });
  }
  return node.convert(node.reshape(result, batch), elementTypeOf(x));
}

} // namespace

Value matrixProduct(Node &node, Value lhs, Value rhs) {
  node.require(rankOf(lhs) > 0 && rankOf(rhs) > 0, "a matrix product cannot take a scalar");
  Value result = multiplyMatrices(node, rankOf(lhs) == 1 ? node.alignAt(lhs, 1, 2) : lhs,
                                  rankOf(rhs) == 1 ? node.alignAt(rhs, 0, 2) : rhs);
  if (rankOf(lhs) == 1)
    result = node.pick(result, rankOf(result) - 2, 0);
  return rankOf(rhs) == 1 ? node.pick(result, rankOf(result) - 1, 0) : result;
}

Operators matrixOperators() {
  return {
      {"Det", determinant},
      {"Einsum", einsum},
      {"Gemm", gemm},
      {"MatMul", [](Node &n) { return matrixProduct(n, n.input(0), n.input(1)); }},
      {"com.microsoft.Attention", packedAttention,
       "without past state, `do_rotary` or `unidirectional`"},
      {"com.microsoft.FusedGemm", [](Node &n) { return applyFusedActivation(n, gemm(n)); }},
      {"com.microsoft.FusedMatMul", fusedMatMul},
  };
}

} // namespace nnc::importer
