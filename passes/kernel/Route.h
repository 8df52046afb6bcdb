// Whether a stage runs as it is, or through the Winograd domain.
#pragma once

#include "passes/kernel/Selector.h"

namespace nnc::kernel {

/// How selection would run a kernel of one stage.
struct Route {
  /// Infinite if there is no way.
  double microseconds = INFINITY;
  bool forced = false;
  /// The side of Winograd's tile, or 0 for none; and whether its stages share a kernel.
  int64_t winogradTile = 0;
  bool isFused = false;

  bool operator<(const Route &other) const {
    return std::pair(!forced, microseconds) < std::pair(!other.forced, other.microseconds);
  }
};
Route bestRoute(mlir::Operation *stage, Selector &selector);

} // namespace nnc::kernel
