#include "passes/kernel/families/RowSpace.h"

using namespace mlir;

namespace nnc::kernel {

RowSpace::RowSpace(Operation *op, ArrayRef<int64_t> axes)
    : shape(shapeOf(op->getOperand(0))), rowShape(shape), itemShape(shape.size(), 1) {
  for (int64_t axis : axes)
    length *= shape[axis];
  // Vectors run along the channels of a map, and else along the last axis.
  int64_t last = std::ssize(shape) - 1;
  auto given = op->getAttrOfType<IntegerAttr>(kVectorAxisAttribute);
  bool spatial = last >= 3 && axes != ArrayRef(last);
  vectorAxis = given ? std::min(given.getInt(), last) : spatial ? 1 : last;
  while (vectorAxis > 0 && shape[vectorAxis] == 1)
    --vectorAxis;
  along = last < 0 || llvm::is_contained(axes, vectorAxis);
  // A thread must store both halves of a word.
  int64_t alignment = elementTypeOf(op->getOperand(0)).isF16() ? 2 : 4;
  interleaved = given && vectorAxis == last && along && !isa<graph::ReduceOp>(op) && length >= 16 &&
                shape[last] % alignment != 0;
  if (last >= 0 && !interleaved)
    rowShape[vectorAxis] = ceilDiv(rowShape[vectorAxis], 4);
  for (int64_t axis : axes)
    std::swap(rowShape[axis], itemShape[axis]);
  rowsInner = last >= 0 && !llvm::is_contained(axes, last) &&
              ShapedType::getNumElements(
                  ArrayRef(rowShape).drop_front(axes.empty() ? 0 : axes.back() + 1)) > 1;
}

Element RowSpace::element(const Index &item, int64_t lane) const {
  Element element{unflatten(Index::parameter("row", rows()), rowShape)};
  for (auto [index, step] : llvm::zip_equal(element.indices, unflatten(item, itemShape)))
    index = index + step;
  if (vectorAxis < 0 || interleaved) {
    element.require(lane, 1);
    return element;
  }
  element.indices[vectorAxis] = element.indices[vectorAxis] * 4 + lane;
  element.require(element.indices[vectorAxis], shape[vectorAxis]);
  return element;
}

} // namespace nnc::kernel
