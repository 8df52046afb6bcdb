// Why a kernel got its choice. It travels to the file, for `nnc inspect`.
#pragma once

#include "mlir/IR/Operation.h"

namespace nnc::kernel {

struct Explanation {
  /// As program.fbs describes them.
  enum Reason : uint8_t { Unknown, Estimated, Rule, Tuned, Forced };

  Reason reason = Unknown;
  /// What would have run otherwise, and its time as a multiple of the choice's, or 0 if unknown.
  std::string runnerUp = {};
  double runnerUpRatio = 0;
  double threadRatio = 0;

  void attachTo(mlir::Operation *kernel) const;
  static Explanation of(mlir::Operation *kernel);
};

} // namespace nnc::kernel
