// Sorts, scans and scatters as steps that one kernel each can run. They need no atomics and no
// order between workgroups, so they repeat bit for bit.
#include "dialects/graph/Builder.h"
#include "dialects/kernel/Remap.h"
#include "passes/kernel/KernelPasses.h"
#include "passes/kernel/families/Lines.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

using graph::Combiner;
using graph::read;
using graph::Scalar;
using graph::Scalars;

Scalar combine(Combiner kind, Scalar a, Scalar b) {
  if (a.getElementType().isInteger(1))
    return kind == Combiner::Product || kind == Combiner::Min ? a & b : a | b;
  switch (kind) {
  case Combiner::Product:
    return a * b;
  case Combiner::Min:
    return min(a, b);
  case Combiner::Max:
    return max(a, b);
  default:
    return a + b;
  }
}

/// `tensor` as [all axes before, `axis`, all axes after].
Value aroundAxis(graph::Builder &builder, Value tensor, uint64_t axis) {
  ArrayRef<int64_t> shape = shapeOf(tensor);
  return builder.reshape(tensor, {ShapedType::getNumElements(shape.take_front(axis)), shape[axis],
                                  ShapedType::getNumElements(shape.drop_front(axis + 1))});
}

/// The first i in [low, high) for which `goesOn(i)` is false, or else `high`. The range is at most
/// `longest` long.
Scalar bisect(Scalar low, Scalar high, int64_t longest, function_ref<Scalar(Scalar)> goesOn) {
  auto step = [&](Scalar, ArrayRef<Scalar> range) -> Scalars {
    Scalar middle = range[0] + ((range[1] - range[0]) >> 1);
    Scalar later = (range[0] < range[1]) & goesOn(middle);
    return {select(later, middle + 1, range[0]), select(later, range[1], middle)};
  };
  return graph::loop(0, llvm::Log2_64(longest) + 1, {low, high}, step)[0];
}

/// Its ops work along axis 1 of tensors of rank 3.
class Expander : public graph::Builder {
public:
  Expander(RewriterBase &rewriter, Location location, const Profile &profile)
      : Builder(rewriter, location), profile(profile), i32(rewriter.getI32Type()) {}

  /// A few long lines are scanned in runs, to which the scan of the runs' totals is added.
  Value expandScan(Value input, Combiner kind) {
    Shape shape(shapeOf(input));
    int64_t run = shape[2] > 1 ? 256 : 1024;
    if (shape[1] <= run || !starves(input, 32 * profile.workgroupThreads))
      return scan(input, kind, 1);
    input = widen(input);
    Value identity = fill(kind == Combiner::Product, {}, elementTypeOf(input));
    int64_t runs = ceilDiv(shape[1], run);
    Value totals =
        reshape(reduce(cut(input, run, identity), kind, {1}), {shape[0], runs, shape[2]});
    Value before = expandScan(pad(sliceAxis(totals, 1, 0, runs - 1), identity,
                                  graph::PadMode::Constant, {0, 1, 0}, {0, 0, 0}),
                              kind);
    Value sums = map(
        {reshape(before, {shape[0] * runs, 1, shape[2]}), scan(cut(input, run, identity), kind, 1)},
        [&](Scalar a, Scalar b) { return combine(kind, a, b); });
    return sliceAxis(reshape(sums, {shape[0], runs * run, shape[2]}), 1, 0, shape[1]);
  }

  /// Lines that are too long are sorted in runs. Where those keep little, what they keep is sorted
  /// again, and else they are merged.
  Value expandSort(Value keys, int64_t count, bool descending) {
    keys = widen(keys);
    Shape shape(shapeOf(keys));
    int64_t length = shape[1], longest = longestSorted(elementTypeOf(keys), profile);
    bool selects = count <= kMostSelected;
    if (selects ? length <= longest || !starves(keys, 64 * profile.workgroupThreads / count)
                : length <= longest)
      return sort(keys, 1, count, descending);

    // Both rounds are then about as long.
    int64_t run = powerOfTwoFrom(static_cast<int64_t>(std::sqrt(length * count)));
    run = std::min(selects ? run : longest, std::max(run, 4 * count));
    int64_t runs = ceilDiv(length, run), kept = std::min(count, run);
    Value padded = cut(keys, run, lastKey(elementTypeOf(keys), descending));
    Value local = sort(padded, 1, kept, descending);
    auto positionOf = [&](Scalar outer, Scalar which, Scalar place, Scalar inner) {
      return which * run + read(local, {outer * runs + which, place, inner});
    };
    if (4 * kept > run)
      return mergeRuns(keys, count, descending,
                       generate({shape[0], runs, kept, shape[2]}, i32, [&](ArrayRef<Scalar> at) {
                         return positionOf(at[0], at[1], at[2], at[3]);
                       }));

    Value finalists =
        generate({shape[0], runs * kept, shape[2]}, elementTypeOf(keys), [&](ArrayRef<Scalar> at) {
          Scalar line = at[0] * runs + at[1] / kept;
          return read(padded, {line, read(local, {line, at[1] % kept, at[2]}), at[2]});
        });
    Value winners = expandSort(finalists, count, descending);
    return generate(shapeOf(winners), i32, [&](ArrayRef<Scalar> at) {
      Scalar winner = read(winners, at);
      return positionOf(at[0], winner / kept, winner % kept, at[2]);
    });
  }

  /// Where no kernel suits, each place looks for the updates that are meant for it.
  Value expandScatter(graph::ScatterOp op) {
    constexpr int64_t kMostUnsorted = 32, kMostInOrder = 512;
    Value input = op.getInput(), positions = op.getPositions(), updates = op.getUpdates();
    std::optional<Combiner> kind = op.getKind();
    Shape shape(shapeOf(input)), places = shape;
    int64_t count = shapeOf(positions)[1];
    places[2] = shapeOf(positions)[2];
    Type element = elementTypeOf(input);
    // Each tile of a line goes through all its updates, so there must be few of one or the other.
    bool isQuick = count <= kMostInOrder || (shape[1] <= 8 * kMostInOrder && !starves(input, 0));
    if (places == shape && count > 1 && isQuick &&
        (isa<FloatType>(element) || storageBits(element) >= 32))
      return op;

    // A place's updates are among those from `firsts` to before `ends`, in `order`.
    auto along = [](Value tensor, ArrayRef<Scalar> at, Scalar i) {
      return read(tensor, {at[0], i, shapeOf(tensor)[2] == 1 ? 0 : at[2]});
    };
    Value order, firsts, ends;
    if (count > kMostUnsorted) {
      order = expandSort(positions, count, false);
      positions = generate(shapeOf(order), i32, [&](ArrayRef<Scalar> at) {
        return along(positions, at, read(order, at));
      });
      auto countBelow = [&](int64_t offset) {
        return generate(places, i32, [&](ArrayRef<Scalar> at) {
          return bisect(0, count, count,
                        [&](Scalar i) { return along(positions, at, i) < at[1] + offset; });
        });
      };
      firsts = countBelow(0);
      ends = countBelow(1);
    }
    auto forUpdates = [&](ArrayRef<Scalar> at, Scalar start,
                          function_ref<Scalar(Scalar, Scalar)> apply) {
      auto step = [&](Scalar i, ArrayRef<Scalar> state) -> Scalars {
        return {select(along(positions, at, i) == at[1],
                       apply(state[0], order ? along(order, at, i) : i), state[0])};
      };
      // Of updates that replace, only the last matters.
      if (count == 1 || (order && !kind))
        return step(order ? max(along(ends, at, at[1]) - 1, 0) : 0, start)[0];
      return graph::loop(order ? along(firsts, at, at[1]) : 0,
                         order ? along(ends, at, at[1]) : count, start, step)[0];
    };
    if (kind)
      return generate(shape, element, [&](ArrayRef<Scalar> at) {
        return forUpdates(at, read(input, at), [&](Scalar value, Scalar update) {
          return combine(*kind, value, along(updates, at, update));
        });
      });
    Value sources = generate(places, i32, [&](ArrayRef<Scalar> at) {
      return forUpdates(at, -1, [](Scalar, Scalar update) { return update; });
    });
    return generate(shape, element, [&](ArrayRef<Scalar> at) {
      Scalar source = along(sources, at, at[1]);
      return select(source < 0, read(input, at), along(updates, at, source));
    });
  }

private:
  /// Whether the lines give too few workgroups for the GPU, of more than `most` elements each.
  bool starves(Value tensor, int64_t most) const {
    ArrayRef<int64_t> shape = shapeOf(tensor);
    int64_t together = std::min<int64_t>(shape[2], 8);
    return shape[0] * shape[2] / together < 2 * profile.computeUnits && shape[1] * together > most;
  }

  /// Floats in fp32, and booleans as numbers.
  Value widen(Value tensor) {
    Type element = elementTypeOf(tensor);
    Type wide = isa<FloatType>(element) ? computeType(element)
                : element.isInteger(1)  ? i32
                                        : element;
    return wide == element ? tensor : convert(tensor, wide);
  }

  /// Each line as several of `run` elements, the last of which `filler` completes.
  Value cut(Value tensor, int64_t run, Value filler) {
    ArrayRef<int64_t> shape = shapeOf(tensor);
    int64_t runs = ceilDiv(shape[1], run);
    return reshape(
        pad(tensor, filler, graph::PadMode::Constant, {0, 0, 0}, {0, runs * run - shape[1], 0}),
        {shape[0] * runs, run, shape[2]});
  }

  /// A key that no other follows.
  Value lastKey(Type element, bool descending) {
    if (isa<FloatType>(element))
      return fill(descending ? -INFINITY : NAN, {}, element);
    return integers(saturateToInteger(descending ? -INFINITY : INFINITY,
                                      element.getIntOrFloatBitWidth(), element.isUnsignedInteger()),
                    {}, element);
  }

  /// Merges the runs of positions on axes 1 and 2 of `sorted`, and keeps the first `count`. Each
  /// element of a merge finds its source by bisection.
  Value mergeRuns(Value keys, int64_t count, bool descending, Value sorted) {
    Shape shape(shapeOf(keys));
    // Positions from `length` on fill short runs, and sort last.
    int64_t length = shape[1], runs = shapeOf(sorted)[1], run = shapeOf(sorted)[2];
    while (runs > 1) {
      auto merge = [&](ArrayRef<Scalar> at) {
        auto entry = [&](int side, Scalar i) {
          Scalar which = at[1] * 2 + side;
          return select((which < runs) & (i < run), graph::read(sorted, {at[0], which, i, at[3]}),
                        length);
        };
        // Ties go to the left run. NaN is the largest key.
        auto leftGoesFirst = [&](Scalar left, Scalar right) {
          Scalar a = graph::read(keys, {at[0], left, at[3]});
          Scalar b = graph::read(keys, {at[0], right, at[3]});
          if (descending)
            std::swap(a, b);
          Scalar inOrder = a.isFloat() ? (a <= b) | isNan(b) : a <= b;
          return (right >= length) | ((left < length) & inOrder);
        };
        Scalar k = at[2];
        Scalar taken = bisect(max(k - run, 0), min(k, run), run, [&](Scalar i) {
          return leftGoesFirst(entry(0, i), entry(1, k - i - 1));
        });
        Scalar left = entry(0, taken), right = entry(1, k - taken);
        return select(leftGoesFirst(left, right), left, right);
      };
      int64_t merged = std::min(2 * run, count);
      sorted = generate({shape[0], ceilDiv(runs, 2), merged, shape[2]}, i32, merge);
      runs = ceilDiv(runs, 2);
      run = merged;
    }
    return reshape(sorted, {shape[0], count, shape[2]});
  }

  const Profile &profile;
  Type i32;
};

/// A kernel has one result. Where both a sort's positions and the values at them are needed, they
/// become the halves of one, so that no second kernel goes through the input again.
void packPicks(RewriterBase &rewriter, Value order) {
  auto use = llvm::find_if(order.getUses(), readsInPlace);
  if (use == order.use_end() || order.hasOneUse())
    return;
  Operation *lookup = use->getOwner();
  Value values = lookup->getResult(0);
  Type i32 = rewriter.getI32Type(), i64 = rewriter.getI64Type(), f32 = rewriter.getF32Type();
  auto precedesLookup = [&](Operation *user) { return user->isBeforeInBlock(lookup); };
  if (computeType(elementTypeOf(values)) != f32 || llvm::any_of(order.getUsers(), precedesLookup))
    return;
  rewriter.setInsertionPointAfter(lookup);
  graph::Builder builder(rewriter, lookup->getLoc());
  Value packed = builder.map({order, values}, i64, [&](Scalar position, Scalar value) {
    return value.bitcast(i32).to(i64) << 32 | position.to(i64);
  });
  Operation *pack = packed.getDefiningOp();
  rewriter.replaceAllUsesExcept(
      values,
      builder.map({packed}, elementTypeOf(values),
                  [&](Scalar both) { return (both >> 32).to(i32).bitcast(f32); }),
      pack);
  rewriter.replaceAllUsesExcept(order, builder.convert(packed, i32),
                                SmallPtrSet<Operation *, 2>{lookup, pack});
}

} // namespace

LogicalResult expand(func::FuncOp function, Selector &selector) {
  IRRewriter rewriter(function.getContext());
  for (Operation &op : llvm::make_early_inc_range(function.front())) {
    rewriter.setInsertionPoint(&op);
    Expander builder(rewriter, op.getLoc(), selector.profile);
    Value result;
    if (auto scan = dyn_cast<graph::ScanOp>(op))
      result =
          builder.expandScan(aroundAxis(builder, scan.getInput(), scan.getAxis()), scan.getKind());
    else if (auto sort = dyn_cast<graph::SortOp>(op))
      result = builder.expandSort(aroundAxis(builder, sort.getInput(), sort.getAxis()),
                                  static_cast<int64_t>(sort.getCount()), sort.getDescending());
    else if (auto scatter = dyn_cast<graph::ScatterOp>(op))
      result = builder.expandScatter(scatter);
    else
      continue;
    if (result == op.getResult(0))
      continue;
    bool isOneSort = result.getDefiningOp<graph::SortOp>() != nullptr;
    result = builder.reshape(result, shapeOf(op.getResult(0)));
    if (result && result.getType() != op.getResult(0).getType())
      result = builder.convert(result, elementTypeOf(op.getResult(0)));
    if (!result)
      return failure();
    rewriter.replaceOp(&op, result);
    if (isOneSort)
      packPicks(rewriter, result);
  }
  // A reshape of a reshape leaves the first behind, which fusion would count as a reader.
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(function.front())))
    if (isa<graph::ReshapeOp>(op) && op.use_empty())
      rewriter.eraseOp(&op);
  return success();
}

} // namespace nnc::kernel
