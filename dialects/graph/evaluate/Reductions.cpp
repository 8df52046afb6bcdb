// Host evaluation of the ops that combine or order elements without multiplying tensors.
#include "dialects/graph/Layout.h"
#include "dialects/graph/evaluate/Window.h"

#include <cmath>
#include <numeric>

using namespace mlir;

namespace nnc::graph {
namespace {

/// Combines and compares elements of one storage type.
class Arithmetic {
public:
  explicit Arithmetic(const HostTensor &tensor)
      : width(tensor.getType().getElementTypeBitWidth()),
        isUnsigned(width == 1 || tensor.getType().getElementType().isUnsignedInteger()) {}

  /// NaN sorts after every number.
  static bool less(double a, double b) { return a < b || (std::isnan(b) && !std::isnan(a)); }
  bool less(int64_t a, int64_t b) const { return isUnsigned ? uint64_t(a) < uint64_t(b) : a < b; }

  static double combine(Combiner kind, double a, double b) {
    if (kind == Combiner::Min || kind == Combiner::Max)
      return std::isnan(b) || (kind == Combiner::Min ? b < a : b > a) ? b : a;
    return kind == Combiner::Product ? a * b : a + b;
  }
  int64_t combine(Combiner kind, int64_t a, int64_t b) const {
    if (kind == Combiner::Min || kind == Combiner::Max)
      return less(a, b) == (kind == Combiner::Min) ? a : b;
    return int64_t(kind == Combiner::Product ? uint64_t(a) * b : uint64_t(a) + b);
  }

  template <typename T>
  T reduce(Combiner kind, const std::vector<T> &values) const {
    T total = identity<T>(kind);
    for (T value : values)
      total = combine(kind, total, value);
    if constexpr (std::is_floating_point_v<T>)
      if (kind == Combiner::Mean)
        total /= double(values.size());
    return total;
  }

private:
  template <typename T>
  T identity(Combiner kind) const {
    if (kind != Combiner::Min && kind != Combiner::Max)
      return kind == Combiner::Product;
    double extreme = kind == Combiner::Min ? INFINITY : -INFINITY;
    if constexpr (std::is_integral_v<T>)
      return saturateToInteger(extreme, width, isUnsigned);
    else
      return extreme;
  }

  unsigned width;
  bool isUnsigned;
};

/// Splits a row-major `shape` into where each line over `axes` starts, and a line's offsets.
std::pair<Layout, std::vector<int64_t>> splitLines(ArrayRef<int64_t> shape,
                                                   ArrayRef<int64_t> axes) {
  Layout starts = Layout::rowMajor(shape), line = starts;
  for (int64_t axis : llvm::seq<int64_t>(shape.size()))
    (llvm::is_contained(axes, axis) ? starts : line).sizes[axis] = 1;
  return {starts, line.positions()};
}

/// Lets `transform` turn each line of `input` over `axes` into that of `result`, in place.
template <typename T>
void transformLines(const HostTensor &input, ArrayRef<int64_t> axes, HostTensor &result,
                    function_ref<void(std::vector<T> &)> transform) {
  auto [inputStarts, inputOffsets] = splitLines(input.getShape(), axes);
  auto [resultStarts, resultOffsets] = splitLines(result.getShape(), axes);
  std::vector<T> values = readAll<T>(input), results(result.size()), line;
  for (int64_t index = 0, lines = inputStarts.size(); index < lines; ++index) {
    int64_t from = inputStarts.position(index), to = resultStarts.position(index);
    line.clear();
    for (int64_t offset : inputOffsets)
      line.push_back(values[from + offset]);
    transform(line);
    for (auto [offset, value] : llvm::zip(resultOffsets, line))
      results[to + offset] = value;
  }
  result.write(0, results);
}

void normalize(Normalization kind, double epsilon, const Arithmetic &arithmetic,
               std::vector<double> &line) {
  double centre = kind == Normalization::Rms
                      ? 0
                      : arithmetic.reduce(isSoftmax(kind) ? Combiner::Max : Combiner::Mean, line);
  double sum = 0;
  for (double &value : line) {
    value -= centre;
    sum += isSoftmax(kind) ? std::exp(value) : value * value;
  }
  for (double &value : line) {
    if (kind == Normalization::Softmax)
      value = std::exp(value) / sum;
    else if (kind == Normalization::LogSoftmax)
      value -= std::log(sum);
    else
      value /= std::sqrt(sum / double(line.size()) + epsilon);
  }
}

} // namespace

LogicalResult PoolOp::evaluate(ArrayRef<HostTensor> operands, HostTensor &result) {
  Window window(*this, getWindow());
  Combiner kind = getKind();
  int64_t planes = result.getShape()[0] * result.getShape()[1];
  int64_t pixels = window.outputPixels(), inputPixels = window.inputPixels();
  std::vector<double> input = operands[0].toFloats(), results(result.size());
  std::vector<int64_t> sources;
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    int64_t padding = 0;
    sources.clear();
    for (int64_t tap = 0; tap < window.taps(); ++tap) {
      int64_t source = window.source(pixel, tap);
      padding += source == Window::kPadding;
      if (source >= 0)
        sources.push_back(source);
    }
    int64_t count = std::ssize(sources) + (getCountPads() ? padding : 0);
    for (int64_t plane = 0; plane < planes; ++plane) {
      double total = kind == Combiner::Max ? -INFINITY : 0;
      for (int64_t source : sources)
        total = Arithmetic::combine(kind, total, input[plane * inputPixels + source]);
      results[plane * pixels + pixel] = kind == Combiner::Mean ? total / double(count) : total;
    }
  }
  result.write(0, results);
  return success();
}

LogicalResult ReduceOp::evaluate(ArrayRef<HostTensor> operands, HostTensor &result) {
  Arithmetic arithmetic(result);
  withHostType(result, [&]<typename T>(T) {
    transformLines<T>(operands[0], getAxes(), result,
                      [&](std::vector<T> &line) { line = {arithmetic.reduce(getKind(), line)}; });
  });
  return success();
}

LogicalResult NormalizeOp::evaluate(ArrayRef<HostTensor> operands, HostTensor &result) {
  transformLines<double>(operands[0], getAxes(), result, [&](std::vector<double> &line) {
    normalize(getKind(), getEpsilon().convertToDouble(), Arithmetic(result), line);
  });
  return success();
}

LogicalResult ScanOp::evaluate(ArrayRef<HostTensor> operands, HostTensor &result) {
  Arithmetic arithmetic(result);
  Combiner kind = getKind();
  withHostType(result, [&]<typename T>(T) {
    transformLines<T>(operands[0], int64_t(getAxis()), result, [&](std::vector<T> &line) {
      std::partial_sum(line.begin(), line.end(), line.begin(),
                       [&](T a, T b) { return arithmetic.combine(kind, a, b); });
    });
  });
  return success();
}

LogicalResult SortOp::evaluate(ArrayRef<HostTensor> operands, HostTensor &result) {
  Arithmetic arithmetic(operands[0]);
  bool descending = getDescending();
  withHostType(operands[0], [&]<typename T>(T) {
    transformLines<T>(operands[0], int64_t(getAxis()), result, [&](std::vector<T> &line) {
      auto order = llvm::to_vector(llvm::seq<int32_t>(line.size()));
      llvm::stable_sort(order, [&](int32_t a, int32_t b) {
        return descending ? arithmetic.less(line[b], line[a]) : arithmetic.less(line[a], line[b]);
      });
      line.assign(order.begin(), order.end());
    });
  });
  return success();
}

LogicalResult ScatterOp::evaluate(ArrayRef<HostTensor> operands, HostTensor &result) {
  Arithmetic arithmetic(result);
  std::optional<Combiner> kind = getKind();
  return withHostType(result, [&]<typename T>(T) -> LogicalResult {
    std::vector<T> values = readAll<T>(operands[0]), updates = readAll<T>(operands[2]);
    std::vector<int64_t> positions = operands[1].toIntegers();
    int64_t size = result.getShape()[1], inner = result.getShape()[2];
    int64_t count = operands[1].getShape()[1], sharing = inner / operands[1].getShape()[2];
    for (int64_t index : llvm::seq(std::ssize(updates))) {
      int64_t position = positions[index / sharing];
      if (position < 0 || position >= size)
        return mlir::emitError(getLoc())
               << "position " << position << " lies outside " << size << " elements";
      T &value = values[(index / inner / count * size + position) * inner + index % inner];
      value = kind ? arithmetic.combine(*kind, value, updates[index]) : updates[index];
    }
    result.write(0, values);
    return success();
  });
}

} // namespace nnc::graph
