// What one kernel of the lines family can do. Expand.cpp divides larger ops to suit.
#pragma once

#include "passes/kernel/families/Family.h"

namespace nnc::kernel {

/// Up to this many of a line's first elements are selected in registers, whatever its length.
inline constexpr int64_t kMostSelected = 8;

/// The longest line of `element`s that a workgroup sorts: a power of two.
int64_t longestSorted(mlir::Type element, const Profile &profile);

} // namespace nnc::kernel
