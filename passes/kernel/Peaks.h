// The roof over every kernel's speed.
#pragma once

#include "dialects/kernel/Profile.h"

namespace nnc::kernel {

/// The most that a GPU does in a microsecond, as the cost model sees it.
struct Peaks {
  double flops, matrixFlops, bytes;
};

Peaks peaksOf(const Profile &profile);

} // namespace nnc::kernel
