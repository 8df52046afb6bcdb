#include "dialects/graph/evaluate/ScalarFunctions.h"

#include "llvm/ADT/APInt.h"
#include "llvm/ADT/StringMap.h"

#include <cmath>

namespace nnc::graph {
namespace {

int64_t divide(int64_t a, int64_t b) {
  // The quotient of the lowest integer and -1 wraps.
  return b == 0 ? 0 : b == -1 ? int64_t(-uint64_t(a)) : a / b;
}

int64_t remainder(int64_t a, int64_t b) { return b == 0 || b == -1 ? 0 : a % b; }

} // namespace

#define ROW(name, expression) {name, [](double a, double b) -> double { return expression; }}

FloatFunction findFloatFunction(llvm::StringRef name) {
  static const llvm::StringMap<FloatFunction> functions{
      ROW("arith.addf", a + b),
      ROW("arith.subf", a - b),
      ROW("arith.mulf", (a * b)),
      ROW("arith.divf", a / b),
      ROW("arith.remf", std::fmod(a, b)),
      ROW("arith.negf", -a),
      ROW("arith.extf", a),
      ROW("arith.maximumf", std::isnan(b) || b > a ? b : a),
      ROW("arith.minimumf", std::isnan(b) || b < a ? b : a),
      ROW("math.absf", std::fabs(a)),
      ROW("math.floor", std::floor(a)),
      ROW("math.ceil", std::ceil(a)),
      ROW("math.roundeven", std::nearbyint(a)),
      ROW("math.sqrt", std::sqrt(a)),
      ROW("math.rsqrt", 1 / std::sqrt(a)),
      ROW("math.powf", std::pow(a, b)),
      ROW("math.exp", std::exp(a)),
      ROW("math.expm1", std::expm1(a)),
      ROW("math.log", std::log(a)),
      ROW("math.log1p", std::log1p(a)),
      ROW("math.erf", std::erf(a)),
      ROW("math.sin", std::sin(a)),
      ROW("math.cos", std::cos(a)),
      ROW("math.tan", std::tan(a)),
      ROW("math.asin", std::asin(a)),
      ROW("math.acos", std::acos(a)),
      ROW("math.atan", std::atan(a)),
      ROW("math.sinh", std::sinh(a)),
      ROW("math.cosh", std::cosh(a)),
      ROW("math.tanh", std::tanh(a)),
      ROW("math.asinh", std::asinh(a)),
      ROW("math.acosh", std::acosh(a)),
      ROW("math.atanh", std::atanh(a)),
  };
  return functions.lookup(name);
}

#undef ROW
// `x` and `y` are the unsigned readings of `a` and `b`.
#define ROW(name, expression)                                                                      \
  {name, [](int64_t a, int64_t b, unsigned width) {                                                \
     [[maybe_unused]] uint64_t x = zeroExtend(a, width), y = zeroExtend(b, width);                 \
     return int64_t(expression);                                                                   \
   }}

IntegerFunction findIntegerFunction(llvm::StringRef name) {
  using llvm::APInt;
  static const llvm::StringMap<IntegerFunction> functions{
      ROW("arith.addi", x + y),
      ROW("arith.subi", x - y),
      ROW("arith.muli", (x * y)),
      ROW("arith.divsi", divide(a, b)),
      ROW("arith.divui", y == 0 ? 0 : x / y),
      ROW("arith.remsi", remainder(a, b)),
      ROW("arith.remui", y == 0 ? 0 : x % y),
      ROW("arith.andi", (a & b)),
      ROW("arith.ori", a | b),
      ROW("arith.xori", a ^ b),
      ROW("arith.shli", y < width ? x << y : 0),
      ROW("arith.shrui", y < width ? x >> y : 0),
      ROW("arith.shrsi", a >> std::min<uint64_t>(y, 63)),
      ROW("arith.maxsi", std::max(a, b)),
      ROW("arith.minsi", std::min(a, b)),
      ROW("arith.maxui", std::max(x, y)),
      ROW("arith.minui", std::min(x, y)),
      ROW("arith.trunci", a),
      ROW("arith.extsi", a),
      ROW("arith.extui", x),
      // The high half; the low half is `arith.muli`.
      ROW("arith.mului_extended",
          llvm::APIntOps::mulhu(APInt(width, x), APInt(width, y)).getZExtValue()),
      ROW("math.absi", a < 0 ? -x : x),
  };
  return functions.lookup(name);
}

#undef ROW

} // namespace nnc::graph
