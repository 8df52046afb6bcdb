// Runs a graph on the host both exactly and with fp16's rounding, and finds what the rounding
// costs.
#pragma once

#include "dialects/graph/Graph.h"

namespace nnc {

/// The operands that are rounded to fp16 as their op reads them.
using Roundings = llvm::DenseSet<mlir::OpOperand *>;

/// What comes of the rounding of one op's operands.
struct Blame {
  mlir::Operation *op;
  /// Its part of the squared errors of the outputs that are beyond the limit.
  double share = 0;
  /// The relative error that it causes in the op's own result.
  double ownError = 0;
  /// The RMS of an operand whose typical element is subnormal in fp16, or 0.
  double tinyOperand = 0;
};

struct Simulation {
  /// The error of each output that is beyond the limit, as verify measures it, and at most 1.
  std::vector<double> excessiveErrors;
  /// The largest magnitude in each computed fp32 tensor. The simulation lets none overflow.
  llvm::DenseMap<mlir::Value, double> largest;
  /// If asked for, in the graph's order.
  std::vector<Blame> blames;
};

/// Takes the time of two evaluations, or about four with `findsBlame`. Fails after a diagnostic.
mlir::FailureOr<Simulation> simulate(mlir::func::FuncOp function, llvm::ArrayRef<HostTensor> inputs,
                                     const Roundings &roundings, double limit, bool findsBlame);

} // namespace nnc
