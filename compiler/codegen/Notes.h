// The parts of a program's description that are for people.
#pragma once

#include "dialects/kernel/Profile.h"
#include "dialects/program/Program.h"
#include "runtime/format/program_generated.h"

namespace nnc::codegen {

/// The names of the model's nodes that went into `op`.
std::vector<std::string> nodesOf(mlir::Operation *op);

/// Says what a dispatch computes, with which kernel and why.
void addNotes(program::DispatchOp dispatch, format::DispatchT &described);

/// Says what the choice of kernels assumed.
void addNotes(const Profile &profile, format::VariantT &described);

} // namespace nnc::codegen
