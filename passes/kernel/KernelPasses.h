// The phases from a graph to kernels with their layouts. Each works on the main function.
#pragma once

#include "passes/kernel/Selector.h"

namespace nnc::kernel {

/// Rewrites sorts, scans and scatters as steps that one kernel each can run.
mlir::LogicalResult expand(mlir::func::FuncOp function, Selector &selector);

/// Moves the stride of a first layer into its channels, so that it fills the matrix units.
mlir::LogicalResult foldStrides(mlir::func::FuncOp function, Selector &selector);

/// Makes one product of the projections of a tensor into heads, such as queries, keys and values.
mlir::LogicalResult mergeProjections(mlir::func::FuncOp function, Selector &selector);

/// Tells stages along which axis their input lies in memory, and convolutions their result too.
mlir::LogicalResult orient(mlir::func::FuncOp function, Selector &selector);

/// Divides rows that are too long for one workgroup.
mlir::LogicalResult splitRows(mlir::func::FuncOp function, Selector &selector);

/// Divides ops whose weights exceed a binding.
mlir::LogicalResult splitWeights(mlir::func::FuncOp function, Selector &selector);

/// Divides the long sum of a matrix product whose result is too small to fill the GPU.
mlir::LogicalResult splitSums(mlir::func::FuncOp function, Selector &selector);

/// Groups all ops into kernels.
mlir::LogicalResult fuse(mlir::func::FuncOp function, Selector &selector);

/// Gives each kernel its choice, and moves convolutions to the Winograd domain where that pays.
mlir::LogicalResult select(mlir::func::FuncOp function, Selector &selector);

/// Gives each tensor its layout, and asks for constants in the order that their kernels read.
mlir::LogicalResult assignLayouts(mlir::func::FuncOp function, Selector &selector);

/// Transforms and reorders the constants.
mlir::LogicalResult prepareWeights(mlir::func::FuncOp function, Selector &selector);

/// The channels in a block of a tensor's layout: 16 bytes of fp16 for matrix units, and else four.
inline int64_t channelBlock(mlir::Type element, const Profile &profile) {
  if (!profile.blockChannels)
    return 1;
  return element.isF16() && profile.matrix ? 8 : 4;
}

} // namespace nnc::kernel
