// How large a constant's elements are, which decides whether fp16 can hold it.
#pragma once

#include "dialects/graph/HostTensor.h"

#include <cmath>

namespace nnc::graph {

inline constexpr double kLargestHalf = 65504, kSmallestNormalHalf = 0x1p-14;

/// Statistics of the absolute values of a tensor's finite elements.
struct Magnitudes {
  explicit Magnitudes(const HostTensor &data);

  /// Whether fp16 holds the tensor with nothing overflowing, and a typical element not subnormal.
  bool fitHalf() const {
    return largest <= kLargestHalf && (rms >= kSmallestNormalHalf || largest == 0);
  }

  double smallest = INFINITY, largest = 0, rms = 0;
};

} // namespace nnc::graph
