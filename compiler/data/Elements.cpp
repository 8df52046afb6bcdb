#include "compiler/data/Elements.h"

#include "runtime/core/ProgramFile.h"
#include "llvm/ADT/APFloat.h"

#include <numeric>
#include <random>

using namespace llvm;

namespace nnc {

size_t elementCount(ArrayRef<int64_t> shape) {
  return std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies<size_t>());
}

std::string describeTensor(int32_t type, ArrayRef<int64_t> shape) {
  return nnc_type_name(type) + (" " + runtime::shapeText(shape));
}

Array zerosLike(const nnc_tensor &tensor) {
  return {tensor.type, shapeOf(tensor), std::vector<char>(tensor.bytes)};
}

Array randomLike(const nnc_tensor &tensor, uint64_t seed) {
  Array array = zerosLike(tensor);
  // The standard fixes this engine's values, but not those of its distributions.
  std::mt19937_64 random(seed);
  if (isWideFloat(tensor.type)) {
    for (size_t index = 0, count = elementCount(array.shape); index < count; ++index)
      setFloat(array, index, static_cast<float>(random() >> 40) * 0x1p-23F - 1);
    return array;
  }
  bool anyByte = tensor.type == NNC_UINT8 || tensor.type == NNC_INT8;
  size_t stride = divideCeil(nnc_type_bits(tensor.type), 8);
  for (size_t offset = 0; offset < tensor.bytes; offset += stride)
    array.bytes[offset] = static_cast<char>(random() & (anyByte ? 0xFF : 1));
  return array;
}

bool isWideFloat(int32_t type) {
  return type == NNC_FLOAT32 || type == NNC_FLOAT64 || type == NNC_FLOAT16 || type == NNC_BFLOAT16;
}

static const fltSemantics &halfSemantics(int32_t type) {
  return type == NNC_FLOAT16 ? APFloat::IEEEhalf() : APFloat::BFloat();
}

template <class T>
static T load(const Array &array, size_t index) {
  T value;
  std::memcpy(&value, &array.bytes[index * sizeof value], sizeof value);
  return value;
}

template <class T>
static void store(Array &array, size_t index, T value) {
  std::memcpy(&array.bytes[index * sizeof value], &value, sizeof value);
}

/// The value of each bit pattern, as APFloat is too slow for a picture's worth.
template <int32_t Type>
static float decodeHalf(uint16_t bits) {
  static const std::vector<float> values = [] {
    std::vector<float> all(UINT16_MAX + 1);
    for (auto [pattern, value] : enumerate(all))
      value = APFloat(halfSemantics(Type), APInt(16, pattern)).convertToFloat();
    return all;
  }();
  return values[bits];
}

float getFloat(const Array &array, size_t index) {
  if (array.type == NNC_FLOAT32)
    return load<float>(array, index);
  if (array.type == NNC_FLOAT64)
    return static_cast<float>(load<double>(array, index));
  auto bits = load<uint16_t>(array, index);
  return array.type == NNC_FLOAT16 ? decodeHalf<NNC_FLOAT16>(bits) : decodeHalf<NNC_BFLOAT16>(bits);
}

void setFloat(Array &array, size_t index, float value) {
  if (array.type == NNC_FLOAT32)
    return store<float>(array, index, value);
  if (array.type == NNC_FLOAT64)
    return store<double>(array, index, value);
  APFloat half(value);
  bool inexact = false;
  half.convert(halfSemantics(array.type), APFloat::rmNearestTiesToEven, &inexact);
  store<uint16_t>(array, index, half.bitcastToAPInt().getZExtValue());
}

} // namespace nnc
