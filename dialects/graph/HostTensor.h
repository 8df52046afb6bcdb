// Tensors in host memory, for constants and for the host evaluator.
#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"

#include <memory>

namespace nnc {

using Shape = llvm::SmallVector<int64_t>;

inline mlir::RankedTensorType tensorType(mlir::Value value) {
  return mlir::cast<mlir::RankedTensorType>(value.getType());
}
inline llvm::ArrayRef<int64_t> shapeOf(mlir::Value value) { return tensorType(value).getShape(); }
inline mlir::Type elementTypeOf(mlir::Value value) { return tensorType(value).getElementType(); }
inline int64_t rankOf(mlir::Value value) { return tensorType(value).getRank(); }
inline int64_t sizeOf(mlir::Value value) { return tensorType(value).getNumElements(); }
inline bool isEmpty(mlir::Value value) { return sizeOf(value) == 0; }

/// The bits that one element takes in memory. A boolean takes a byte.
unsigned storageBits(mlir::Type element);
/// The bytes that a tensor's elements take, packed.
size_t byteSize(mlir::RankedTensorType type);

/// The type that arithmetic on `element` happens in: f32, i32, i64 or i1.
mlir::Type computeType(mlir::Type element);

/// `value` rounded toward zero and clamped to an integer of `width` bits. NaN gives 0.
int64_t saturateToInteger(double value, unsigned width, bool isUnsigned);

/// A row-major array, packed as ONNX packs raw data. Copies share their bytes.
class HostTensor {
public:
  /// A tensor of zeros.
  explicit HostTensor(mlir::RankedTensorType type);
  /// A view of `bytes`, which `owner`, or else the caller, keeps alive.
  HostTensor(mlir::RankedTensorType type, llvm::ArrayRef<char> bytes,
             std::shared_ptr<const void> owner = nullptr);

  /// The data of a `graph.constant`, without a copy where it is a blob.
  static HostTensor fromAttribute(mlir::ElementsAttr attribute);
  /// Dense elements if the tensor is small, else a blob that shares its bytes.
  mlir::ElementsAttr toAttribute() const;

  mlir::RankedTensorType getType() const { return type; }
  llvm::ArrayRef<int64_t> getShape() const { return type.getShape(); }
  int64_t size() const { return type.getNumElements(); }
  llvm::ArrayRef<char> getBytes() const { return bytes; }
  llvm::MutableArrayRef<char> getMutableBytes();

  /// Runs of elements from position `first`, converted from or to the storage type.
  void read(int64_t first, llvm::MutableArrayRef<double> values) const;
  void read(int64_t first, llvm::MutableArrayRef<int64_t> values) const;
  void write(int64_t first, llvm::ArrayRef<double> values);
  void write(int64_t first, llvm::ArrayRef<int64_t> values);

  std::vector<double> toFloats() const;
  std::vector<int64_t> toIntegers() const;

  /// The same bytes in another shape.
  HostTensor reshape(llvm::ArrayRef<int64_t> shape) const {
    return {type.clone(shape), bytes, owner};
  }

  /// The same values, rounded to the nearest in `element`.
  HostTensor convert(mlir::Type element) const;

private:
  mlir::RankedTensorType type;
  llvm::ArrayRef<char> bytes;
  std::shared_ptr<const void> owner;
};

} // namespace nnc
