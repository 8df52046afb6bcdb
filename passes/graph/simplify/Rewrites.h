// The rewrites of the `simplify` phase, by topic.
#pragma once

#include "passes/graph/Rewriter.h"

namespace nnc::graph {

/// Ops that change nothing vanish, and slices merge with their own slices and their neighbours.
void addIdentityRules(mlir::RewritePatternSet &patterns);
/// A chain of reshapes and transposes keeps one transpose at most.
void addShuffleRules(mlir::RewritePatternSet &patterns);
/// A transpose that moves only axes of size 1 is a reshape. It then no longer sinks.
void addUnitTransposeRules(mlir::RewritePatternSet &patterns);
/// Transposes move toward the results, where they meet and cancel.
void addTransposeSinkingRules(mlir::RewritePatternSet &patterns);
/// Constant scales fold into weights, and shifts into one bias.
void addScaleRules(mlir::RewritePatternSet &patterns);
/// Pads and crops fold into windows, idle taps go, and a pool of the whole map is a reduction.
void addWindowRules(mlir::RewritePatternSet &patterns);
/// Spelled-out LayerNorm, RMSNorm and softmax become `graph.normalize`.
void addNormalizationRules(mlir::RewritePatternSet &patterns);
/// A convolution between moves from space to batch and back becomes a dilated one.
void addSpaceToBatchRules(mlir::RewritePatternSet &patterns);

/// Turns each transposed convolution into a dense one and a move from depth to space.
mlir::LogicalResult expandTransposedConvolutions(mlir::func::FuncOp function);
/// Makes a concat extend an earlier one that joins its first inputs.
void shareConcatPrefixes(mlir::func::FuncOp function);

} // namespace nnc::graph
