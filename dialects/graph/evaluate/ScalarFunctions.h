// What each `arith` and `math` op computes on the host.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace nnc::graph {

/// An op of one or two floats.
using FloatFunction = double (*)(double, double);
/// An op of one or two integers, each sign-extended from `width` bits. None of them traps.
using IntegerFunction = int64_t (*)(int64_t, int64_t, unsigned width);

/// The function of the op called `name` from floats to a float, or null.
FloatFunction findFloatFunction(llvm::StringRef name);
/// The function of the op called `name` from integers to an integer, or null.
IntegerFunction findIntegerFunction(llvm::StringRef name);

/// The unsigned reading of an integer that is sign-extended from `width` bits.
inline uint64_t zeroExtend(int64_t value, unsigned width) {
  return value & (~uint64_t(0) >> (64 - width));
}

} // namespace nnc::graph
