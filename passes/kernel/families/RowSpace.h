// How a reduction or a normalisation sees its input: as rows of vectors.
#pragma once

#include "passes/kernel/families/Family.h"

namespace nnc::kernel {

struct RowSpace {
  /// Of `op`'s first operand, whose `axes` are combined.
  RowSpace(mlir::Operation *op, llvm::ArrayRef<int64_t> axes);

  int64_t rows() const { return mlir::ShapedType::getNumElements(rowShape); }
  int64_t items() const { return mlir::ShapedType::getNumElements(itemShape); }
  /// Those of a row that has `runs`, each of which starts at a multiple of `alignment` items.
  int64_t vectors(int64_t runs = 1) const {
    return interleaved ? ceilDiv(items() + alignment(runs) - 1, 4) : items();
  }
  /// Stores of single elements are quick only where each subgroup's fill a cache line.
  int64_t alignment(int64_t runs) const { return interleaved && runs > 1 ? 32 : 1; }
  /// Whether a row is all of a piece in memory.
  bool isContiguous() const { return along && vectorAxis + 1 == std::ssize(shape); }
  /// The results of combining one row.
  int64_t rowLanes() const { return along ? 1 : 4; }
  /// A lane of `item` in the row that the parameter `row` names.
  Element element(const Index &item, int64_t lane) const;

  llvm::ArrayRef<int64_t> shape;
  /// The input's shape in items, split into the axes that stay and those that are combined.
  Shape rowShape, itemShape;
  /// The elements that are combined into each result.
  int64_t length = 1;
  int64_t vectorAxis;
  /// Whether a vector is four elements of one row, and not one of each of four rows.
  bool along;
  /// Whether an item is one element. Rows that lie off 16-byte boundaries are read and written so.
  bool interleaved;
  /// Whether neighbours in memory belong to different rows.
  bool rowsInner;
};

} // namespace nnc::kernel
