// The HTML report: one file that holds its data, its styles and the scripts that draw it.
#pragma once

#include "runtime/core/ProgramFile.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace nnc::cli {

/// What `nnc bench` adds to the report, in microseconds.
struct Measurements {
  const nnc_device_info &device;
  double hostToHost, onDevice;
  /// For each dispatch: its time alone, and its share of `onDevice`.
  llvm::ArrayRef<double> alone, shares;
};

/// Without measurements, the report shows the compiler's estimates.
llvm::Error writePage(llvm::StringRef path, llvm::StringRef model, const runtime::ProgramFile &file,
                      size_t variant, const Measurements *measured = nullptr);

} // namespace nnc::cli
