// What multiplies a kernel's fragments: include/fragments.glsl.
#pragma once

#include "passes/kernel/families/Geometry.h"

namespace nnc::kernel {

/// Shared memory is counted in pieces of this size.
inline constexpr int64_t kPieceBytes = 16;

/// The matrix units, or 32 threads that stand in for them.
struct Units : MatrixShape {
  bool isMatrix = false;
  int64_t threads = 32;
  /// The operands in a piece.
  int64_t piece = 4;

  static Units scalar() { return {{16, 16, 4}}; }
  /// The matrix units wherever they may run all of `products`.
  static Units of(llvm::ArrayRef<mlir::Operation *> products, const Profile &profile) {
    auto isHalf = [](mlir::Operation *op) { return op->hasAttr(graph::kHalfAttribute); };
    if (!profile.matrix || !llvm::all_of(products, isHalf))
      return scalar();
    return {*profile.matrix, true, profile.subgroupSize, 8};
  }

  /// Scalar kernels gain little from more than 32 KiB, and a program that uses it needs a second
  /// variant for the drivers that lack it.
  Choice rate(Choice choice, const Work &work, const Profile &profile) const {
    choice.preferred = isMatrix || (profile.preferTiles && work.sharedBytes <= 32768);
    return choice;
  }

  // A thread's registers for one fragment.
  int64_t inputRegisters() const { return isMatrix ? m * k / 2 / threads : 8; }
  int64_t weightRegisters() const { return isMatrix ? n * k / 2 / threads : 16; }
  int64_t sumRegisters() const { return m * n / threads; }

  /// The instructions to load `rows` input and `columns` weight fragments, and multiply each pair.
  int64_t instructions(int64_t rows, int64_t columns) const {
    return isMatrix ? 2 * rows * columns + rows + columns
                    : 32 * rows * columns + 2 * rows + 4 * columns;
  }
  /// What those loads cost shared memory, in pieces.
  int64_t loadedPieces(int64_t rows, int64_t columns) const {
    return isMatrix ? (rows * m + columns * n) * k / piece : 32 * rows + 64 * columns;
  }

  /// A Load or Pass hook whose lanes are operands, in the form that `toPiece` takes.
  Hook operands(Hook hook) const {
    hook.packed = isMatrix;
    return hook;
  }

  void define(Launch &launch) const {
    launch.usesMatrixUnits = isMatrix;
    launch.define("MATRIX_M", m);
    launch.define("MATRIX_N", n);
    launch.define("MATRIX_K", k);
    launch.define("PIECE", piece);
  }
};

} // namespace nnc::kernel
