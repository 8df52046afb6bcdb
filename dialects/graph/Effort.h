// How long the host takes to evaluate an op, so that no model can keep the compiler busy for ever.
#pragma once

#include "dialects/graph/Graph.h"

namespace nnc::graph {

/// The most operations that working out one constant may take. What takes more is left to the GPU,
/// unless it only passes once over its operands.
inline constexpr int64_t kMaxEffort = 1 << 28;
/// The same for all constants of a model, and what each byte of its weights adds to that.
inline constexpr int64_t kMaxTotalEffort = 1 << 30, kMaxEffortPerByte = 64;

/// Roughly how many operations, scalar or vector, `op` takes: infinite if that depends on the data.
double effortOf(TensorOp op);

} // namespace nnc::graph
