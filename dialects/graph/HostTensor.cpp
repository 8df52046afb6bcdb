#include "dialects/graph/HostTensor.h"

#include "dialects/graph/BlobOwners.h"
#include "llvm/Support/MemAlloc.h"
#include "llvm/Support/Parallel.h"

#include <bit>
#include <cmath>
#include <cstring>

using namespace mlir;

namespace nnc {
namespace {

/// Dense attributes are never freed, so only tensors up to this size become one.
constexpr size_t kMaxDenseBytes = 2048;
/// How many elements a conversion holds at a time.
constexpr int64_t kChunk = 512;

/// A 16-bit IEEE-style float. Weights come in hundreds of millions, too many for APFloat.
template <int Mantissa, int Bias>
struct Float16 {
  static constexpr int kShift = 52 - Mantissa;
  static constexpr uint16_t kSign = 0x8000;
  static constexpr uint16_t kInfinity = (2 * Bias + 1) << Mantissa;
  static constexpr uint64_t powerOfTwo(int exponent) { return uint64_t(1023 + exponent) << 52; }
  static constexpr uint64_t kSubnormalStep = powerOfTwo(1 - Bias - Mantissa);

  static double decode(uint16_t bits) {
    uint64_t magnitude = bits & ~kSign;
    uint64_t wide = (magnitude << kShift) + powerOfTwo(-Bias);
    if (magnitude >= kInfinity)
      wide |= powerOfTwo(1024);
    else if (magnitude < (1U << Mantissa))
      wide = std::bit_cast<uint64_t>(double(magnitude) * std::bit_cast<double>(kSubnormalStep));
    return std::bit_cast<double>(wide | uint64_t(bits & kSign) << 48);
  }

  static uint16_t encode(double value) {
    uint16_t sign = (std::bit_cast<uint64_t>(value) >> 48) & kSign;
    auto wide = std::bit_cast<uint64_t>(std::fabs(value));
    if (wide >= powerOfTwo(Bias + 1))
      return sign | kInfinity | (std::isnan(value) ? 1 << (Mantissa - 1) : 0);
    if (wide < powerOfTwo(1 - Bias)) {
      // The sum's last place is one subnormal step, so the addition does the rounding.
      constexpr uint64_t kOffset = powerOfTwo(1 - Bias + kShift);
      double sum = std::fabs(value) + std::bit_cast<double>(kOffset);
      return sign | (std::bit_cast<uint64_t>(sum) - kOffset);
    }
    uint64_t tiesToEven = (uint64_t(1) << (kShift - 1)) - 1 + ((wide >> kShift) & 1);
    return sign | ((wide - powerOfTwo(-Bias) + tiesToEven) >> kShift);
  }
};
using Half = Float16<10, 15>;
using BFloat = Float16<7, 127>;

double decodeSmallFloat(const llvm::fltSemantics &semantics, uint64_t bits) {
  APFloat value(semantics, APInt(APFloat::getSizeInBits(semantics), bits));
  bool inexact = false;
  value.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven, &inexact);
  return value.convertToDouble();
}

uint64_t encodeSmallFloat(const llvm::fltSemantics &semantics, double wide) {
  // APFloat aborts on a NaN, an infinity or a sign that a format has no bits for.
  if (!APFloat::semanticsHasNaN(semantics))
    wide = std::isnan(wide) ? 0 : std::clamp(wide, -1e30, 1e30);
  APFloat value(APFloat::semanticsHasSignedRepr(semantics) ? wide : std::fabs(wide));
  bool inexact = false;
  value.convert(semantics, APFloat::rmNearestTiesToEven, &inexact);
  return value.bitcastToAPInt().getZExtValue();
}

template <typename Stored, typename T, typename Decode = std::identity>
void load(const char *data, int64_t first, MutableArrayRef<T> values, Decode decode = {}) {
  data += first * sizeof(Stored);
  for (size_t i = 0; i < values.size(); ++i) {
    Stored stored;
    std::memcpy(&stored, data + i * sizeof(Stored), sizeof(Stored));
    values[i] = decode(stored);
  }
}

template <typename Stored, typename T, typename Encode = std::identity>
void store(char *data, int64_t first, ArrayRef<T> values, Encode encode = {}) {
  data += first * sizeof(Stored);
  for (size_t i = 0; i < values.size(); ++i) {
    auto stored = static_cast<Stored>(encode(values[i]));
    std::memcpy(data + i * sizeof(Stored), &stored, sizeof(Stored));
  }
}

/// Element `index` of an array of `width`-bit fields, which fill each byte from its low end.
uint64_t loadBits(const char *data, int64_t index, unsigned width) {
  uint64_t bits = 0;
  std::memcpy(&bits, data + index * width / 8, llvm::divideCeil(width, 8));
  return (bits >> (index * width % 8)) & llvm::maxUIntN(width);
}

void storeBits(char *data, int64_t index, unsigned width, uint64_t bits) {
  char *target = data + index * width / 8;
  if (width >= 8) {
    std::memcpy(target, &bits, width / 8);
    return;
  }
  unsigned shift = index * width % 8;
  uint64_t mask = llvm::maxUIntN(width) << shift;
  *target = static_cast<char>((*target & ~mask) | ((bits << shift) & mask));
}

/// Calls `visit(offset, buffer)` for each chunk of `count` elements.
template <typename T, typename Visit>
void forEachChunk(int64_t count, Visit visit) {
  std::array<T, kChunk> buffer;
  for (int64_t offset = 0; offset < count; offset += kChunk)
    visit(offset, MutableArrayRef<T>(buffer.data(), std::min(kChunk, count - offset)));
}

} // namespace

unsigned storageBits(Type element) {
  unsigned width = element.getIntOrFloatBitWidth();
  return width == 1 ? 8 : width;
}

size_t byteSize(RankedTensorType type) {
  return llvm::divideCeil(type.getNumElements() * storageBits(type.getElementType()), 8);
}

Type computeType(Type element) {
  if (isa<FloatType>(element))
    return Float32Type::get(element.getContext());
  unsigned width = element.getIntOrFloatBitWidth();
  return IntegerType::get(element.getContext(), width == 1 ? 1 : std::max(width, 32U));
}

int64_t saturateToInteger(double value, unsigned width, bool isUnsigned) {
  if (std::isnan(value))
    return 0;
  double limit = std::ldexp(1.0, int(isUnsigned ? width : width - 1));
  if (isUnsigned)
    return int64_t(value >= limit ? llvm::maxUIntN(width) : uint64_t(std::max(value, 0.0)));
  return value >= limit ? llvm::maxIntN(width) : int64_t(std::max(value, -limit));
}

HostTensor::HostTensor(RankedTensorType type) : type(type) {
  // calloc leaves large blocks untouched, so a result that is replaced by a view costs nothing.
  void *data = llvm::safe_calloc(byteSize(type), 1);
  owner = std::shared_ptr<void>(data, [](void *block) { std::free(block); });
  bytes = {static_cast<char *>(data), byteSize(type)};
}

HostTensor::HostTensor(RankedTensorType type, ArrayRef<char> bytes,
                       std::shared_ptr<const void> owner)
    : type(type), bytes(bytes), owner(std::move(owner)) {}

HostTensor HostTensor::fromAttribute(ElementsAttr attribute) {
  auto type = cast<RankedTensorType>(attribute.getType());
  if (auto blob = dyn_cast<DenseResourceElementsAttr>(attribute))
    return {type, blob.getData(), graph::BlobOwners::get(type.getContext()).lookup(blob)};

  auto dense = cast<DenseElementsAttr>(attribute);
  if (type.getElementTypeBitWidth() >= 8 && dense.getRawData().size() == byteSize(type))
    return {type, dense.getRawData()};

  // MLIR stores a splat once, and packs narrow types in another way.
  HostTensor tensor(type);
  Type element = type.getElementType();
  if (isa<FloatType>(element))
    dense = dense.bitcast(IntegerType::get(type.getContext(), type.getElementTypeBitWidth()));
  for (auto [index, bits] : llvm::enumerate(dense.getValues<APInt>()))
    storeBits(tensor.getMutableBytes().data(), index, storageBits(element), bits.getZExtValue());
  return tensor;
}

ElementsAttr HostTensor::toAttribute() const {
  if (bytes.size() > kMaxDenseBytes)
    return graph::BlobOwners::get(type.getContext()).add(type, bytes, owner);
  unsigned width = type.getElementTypeBitWidth();
  if (width >= 8)
    return DenseElementsAttr::getFromRawBuffer(type, bytes);

  SmallVector<APInt> values;
  for (int64_t index = 0; index < size(); ++index) {
    uint64_t bits = loadBits(bytes.data(), index, storageBits(type.getElementType()));
    values.emplace_back(width, width == 1 ? bits != 0 : bits);
  }
  auto integers = type.clone(type.getShape(), IntegerType::get(type.getContext(), width));
  return DenseElementsAttr::get(integers, values).bitcast(type.getElementType());
}

MutableArrayRef<char> HostTensor::getMutableBytes() {
  return {const_cast<char *>(bytes.data()), bytes.size()};
}

void HostTensor::read(int64_t first, MutableArrayRef<double> values) const {
  Type element = type.getElementType();
  if (isa<Float32Type>(element))
    return load<float>(bytes.data(), first, values);
  if (isa<Float64Type>(element))
    return load<double>(bytes.data(), first, values);
  if (isa<Float16Type>(element))
    return load<uint16_t>(bytes.data(), first, values, [](uint16_t x) { return Half::decode(x); });
  if (isa<BFloat16Type>(element))
    return load<uint16_t>(bytes.data(), first, values, BFloat::decode);
  if (auto small = dyn_cast<FloatType>(element)) {
    for (auto [i, value] : llvm::enumerate(values))
      value = decodeSmallFloat(small.getFloatSemantics(),
                               loadBits(bytes.data(), first + i, small.getWidth()));
    return;
  }
  bool isUnsigned = element.isUnsignedInteger();
  forEachChunk<int64_t>(values.size(), [&](int64_t offset, MutableArrayRef<int64_t> chunk) {
    read(first + offset, chunk);
    for (auto [i, value] : llvm::enumerate(chunk))
      values[offset + i] = isUnsigned ? double(uint64_t(value)) : double(value);
  });
}

void HostTensor::read(int64_t first, MutableArrayRef<int64_t> values) const {
  Type element = type.getElementType();
  if (isa<FloatType>(element)) {
    return forEachChunk<double>(values.size(), [&](int64_t offset, MutableArrayRef<double> chunk) {
      read(first + offset, chunk);
      for (auto [i, value] : llvm::enumerate(chunk))
        values[offset + i] = saturateToInteger(value, 64, false);
    });
  }
  unsigned width = element.getIntOrFloatBitWidth();
  if (width == 1)
    return load<uint8_t>(bytes.data(), first, values, [](uint8_t x) { return x != 0; });
  bool isUnsigned = element.isUnsignedInteger();
  for (auto [i, value] : llvm::enumerate(values)) {
    uint64_t bits = loadBits(bytes.data(), first + i, width);
    value = isUnsigned ? int64_t(bits) : llvm::SignExtend64(bits, width);
  }
}

void HostTensor::write(int64_t first, ArrayRef<double> values) {
  Type element = type.getElementType();
  char *data = getMutableBytes().data();
  if (isa<Float32Type>(element))
    return store<float>(data, first, values);
  if (isa<Float64Type>(element))
    return store<double>(data, first, values);
  if (isa<Float16Type>(element))
    return store<uint16_t>(data, first, values, [](double x) { return Half::encode(x); });
  if (isa<BFloat16Type>(element))
    return store<uint16_t>(data, first, values, BFloat::encode);
  unsigned width = element.getIntOrFloatBitWidth();
  if (width == 1)
    return store<bool>(data, first, values);
  auto small = dyn_cast<FloatType>(element);
  bool isUnsigned = element.isUnsignedInteger();
  for (auto [i, value] : llvm::enumerate(values))
    storeBits(data, first + i, width,
              small ? encodeSmallFloat(small.getFloatSemantics(), value)
                    : saturateToInteger(std::nearbyint(value), width, isUnsigned));
}

void HostTensor::write(int64_t first, ArrayRef<int64_t> values) {
  Type element = type.getElementType();
  if (isa<FloatType>(element)) {
    return forEachChunk<double>(values.size(), [&](int64_t offset, MutableArrayRef<double> chunk) {
      llvm::copy(values.slice(offset, chunk.size()), chunk.begin());
      write(first + offset, chunk);
    });
  }
  char *data = getMutableBytes().data();
  unsigned width = element.getIntOrFloatBitWidth();
  if (width == 1)
    return store<bool>(data, first, values);
  for (auto [i, value] : llvm::enumerate(values))
    storeBits(data, first + i, width, value);
}

std::vector<double> HostTensor::toFloats() const {
  std::vector<double> values(size());
  read(0, values);
  return values;
}

std::vector<int64_t> HostTensor::toIntegers() const {
  std::vector<int64_t> values(size());
  read(0, values);
  return values;
}

HostTensor HostTensor::convert(Type element) const {
  if (element == type.getElementType())
    return *this;
  HostTensor result(type.clone(type.getShape(), element));
  // A thread's share is whole bytes of any type.
  constexpr int64_t kShare = 128 * kChunk;
  auto convertShare = [&](size_t share) {
    int64_t first = static_cast<int64_t>(share) * kShare, count = std::min(size() - first, kShare);
    auto copy = [&](int64_t offset, auto chunk) {
      read(first + offset, chunk);
      result.write(first + offset, chunk);
    };
    if (isa<IntegerType>(element) && isa<IntegerType>(type.getElementType()))
      forEachChunk<int64_t>(count, copy);
    else
      forEachChunk<double>(count, copy);
  };
  if (size() <= kShare)
    convertShare(0);
  else
    llvm::parallelFor(0, llvm::divideCeil(size(), kShare), convertShare);
  return result;
}

} // namespace nnc
