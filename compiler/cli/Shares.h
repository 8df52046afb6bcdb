// Divides the time of a whole run among its dispatches.
#pragma once

#include "runtime/format/program_generated.h"
#include "llvm/ADT/ArrayRef.h"

namespace nnc::cli {

/// `alone` is each dispatch's time when nothing overlaps it. The results add up to `total`.
std::vector<double> findShares(llvm::ArrayRef<const format::Dispatch *> dispatches,
                               llvm::ArrayRef<double> alone, double total);

} // namespace nnc::cli
