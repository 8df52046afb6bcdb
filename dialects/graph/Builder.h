// Builds graph ops: infers each result's shape, and folds what follows from small constants.
#pragma once

#include "dialects/graph/Scalar.h"
#include "mlir/IR/PatternMatch.h"

namespace nnc::graph {

/// An op whose operands do not fit gets a diagnostic and a null result, and so does every op built
/// on that result. Operands are never erased, so a caller's values stay valid.
class Builder {
public:
  using Ints = llvm::ArrayRef<int64_t>;
  using Formula = llvm::function_ref<Scalar(llvm::ArrayRef<Scalar>)>;

  /// Whether `shape` has no negative size, and few enough elements for a tensor.
  static bool fits(Ints shape);

  Builder(mlir::RewriterBase &rewriter, mlir::Location location)
      : rewriter(rewriter), location(location) {}
  virtual ~Builder() = default;

  mlir::Value constant(const HostTensor &data);
  mlir::Value floats(llvm::ArrayRef<double> values, Ints shape, mlir::Type element);
  mlir::Value integers(Ints values, Ints shape, mlir::Type element);
  mlir::Value fill(double value, Ints shape, mlir::Type element);
  mlir::Value seed();

  mlir::Value conv(mlir::Value input, mlir::Value weights, Ints strides, Ints dilations, Ints pads,
                   int64_t groups);
  mlir::Value convTranspose(mlir::Value input, mlir::Value weights, Ints strides, Ints dilations,
                            Ints pads, int64_t groups);
  /// A product of integers is i32, or ui32 if `lhs` is.
  mlir::Value matmul(mlir::Value lhs, mlir::Value rhs, bool transposeRhs = false);
  mlir::Value pool(mlir::Value input, Combiner kind, Ints window, Ints strides, Ints dilations,
                   Ints pads, Ints overhang, bool countPads);
  mlir::Value reduce(mlir::Value input, Combiner kind, Ints axes);
  mlir::Value normalize(mlir::Value input, Normalization kind, Ints axes, float epsilon = 0);
  mlir::Value scan(mlir::Value input, Combiner kind, int64_t axis);
  mlir::Value sort(mlir::Value input, int64_t axis, int64_t count, bool descending);
  mlir::Value scatter(mlir::Value input, mlir::Value positions, mlir::Value updates,
                      std::optional<Combiner> kind);

  mlir::Value reshape(mlir::Value input, Ints shape);
  mlir::Value transpose(mlir::Value input, Ints permutation);
  mlir::Value slice(mlir::Value input, Ints starts, Ints steps, Ints sizes);
  mlir::Value sliceAxis(mlir::Value input, int64_t axis, int64_t start, int64_t size,
                        int64_t step = 1);
  mlir::Value broadcast(mlir::Value input, Ints shape);
  mlir::Value concat(llvm::ArrayRef<mlir::Value> inputs, int64_t axis);
  /// A null `value` is zero.
  mlir::Value pad(mlir::Value input, mlir::Value value, PadMode kind, Ints low, Ints high);

  /// An elementwise op, as in `map({x, y}, type, [](Scalar x, Scalar y) { return x * y; })`. A null
  /// `element` is the first input's.
  template <size_t N, typename Function>
  mlir::Value map(const mlir::Value (&inputs)[N], mlir::Type element, Function function) {
    return mapAll(inputs, element, [&](llvm::ArrayRef<Scalar> x) {
      return [&]<size_t... I>(std::index_sequence<I...>) -> Scalar {
        return function(x[I]...);
      }(std::make_index_sequence<N>());
    });
  }
  template <size_t N, typename Function>
  mlir::Value map(const mlir::Value (&inputs)[N], Function function) {
    return map(inputs, nullptr, function);
  }
  /// A generate op whose `formula` gets an element's indices. Its inputs are what `formula` reads.
  mlir::Value generate(Ints shape, mlir::Type element, Formula formula);

  mlir::Value add(mlir::Value a, mlir::Value b);
  mlir::Value multiply(mlir::Value a, mlir::Value b);
  /// Converts each element by `Scalar::to`.
  mlir::Value convert(mlir::Value input, mlir::Type element);

  /// The op's result, or something cheaper that equals it. No op on an empty tensor survives.
  mlir::Value simplify(TensorOp op);

  mlir::RewriterBase &rewriter;
  mlir::Location location;

protected:
  /// The result of an op that could not be built, after its diagnostic.
  virtual mlir::Value reject() { return nullptr; }

private:
  template <typename Op, typename... Attributes>
  mlir::Value build(mlir::Type element, llvm::ArrayRef<mlir::Value> operands,
                    Attributes... attributes);
  mlir::Value mapAll(llvm::ArrayRef<mlir::Value> inputs, mlir::Type element, Formula formula);
  mlir::Value finish(TensorOp op, mlir::Type element);
};

} // namespace nnc::graph
