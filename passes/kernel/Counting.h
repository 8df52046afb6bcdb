// The arithmetic of sizes, which are all int64_t.
#pragma once

#include "llvm/ADT/bit.h"
#include "llvm/Support/MathExtras.h"

namespace nnc::kernel {

inline int64_t ceilDiv(int64_t a, int64_t b) { return llvm::divideCeilSigned(a, b); }
inline int64_t roundUp(int64_t a, int64_t b) { return ceilDiv(a, b) * b; }

/// The least size that covers `total` in as few parts as `size` does.
inline int64_t balanced(int64_t total, int64_t size) {
  return ceilDiv(total, ceilDiv(total, size));
}

inline int64_t powerOfTwoFrom(int64_t least) {
  return static_cast<int64_t>(llvm::PowerOf2Ceil(least));
}
inline int64_t powerOfTwoUpTo(int64_t most) {
  return static_cast<int64_t>(llvm::bit_floor<uint64_t>(most));
}

/// A count, as estimates take it.
inline double real(int64_t count) { return static_cast<double>(count); }

} // namespace nnc::kernel
