#include "runtime/python/Arrays.h"

#include <algorithm>
#include <stdexcept>

namespace nb = nanobind;
using Code = nb::dlpack::dtype_code;

namespace nnc::python {

static Code codeOf(nnc_type type) {
  if (type == NNC_FLOAT16 || type == NNC_FLOAT32 || type == NNC_FLOAT64)
    return Code::Float;
  if (type == NNC_INT8 || type == NNC_INT16 || type == NNC_INT32 || type == NNC_INT64)
    return Code::Int;
  return type == NNC_BOOL ? Code::Bool : Code::UInt;
}

Form::Form(const nnc_tensor &tensor, std::span<const int64_t> sizes)
    : shape(sizes.begin(), sizes.end()) {
  uint32_t bits = nnc_type_bits(tensor.type);
  type = {static_cast<uint8_t>(codeOf(tensor.type)), static_cast<uint8_t>(std::max(bits, 8U)), 1};
  if (bits < 8)
    shape = {tensor.bytes};
}

template <class Size>
static std::string describe(nb::dlpack::dtype type, std::span<const Size> shape) {
  auto code = static_cast<Code>(type.code);
  std::string text = code == Code::Int       ? "int"
                     : code == Code::UInt    ? "uint"
                     : code == Code::Bfloat  ? "bfloat"
                     : code == Code::Complex ? "complex"
                                             : "float";
  text = (code == Code::Bool ? "bool" : text + std::to_string(type.bits)) + " (";
  for (size_t axis = 0; axis < shape.size(); ++axis)
    text += (axis ? ", " : "") + std::to_string(shape[axis]);
  return text + ")";
}

void Form::check(const Input &array, const char *name) const {
  std::span given(array.shape_ptr(), array.ndim());
  if (array.dtype() != type || !std::ranges::equal(given, shape))
    throw std::invalid_argument(std::string("input '") + name + "' is " +
                                describe<size_t>(type, shape) + ", and the array is " +
                                describe<int64_t>(array.dtype(), given));
}

Output Form::allocate() const {
  size_t bytes = type.bits / 8;
  for (size_t size : shape)
    bytes *= size;
  // NumPy asks for huge pages, without which page faults take longer than the run.
  nb::object block = nb::module_::import_("numpy").attr("empty")(bytes, "uint8");
  return view(nb::cast<nb::ndarray<>>(block).data(), block);
}

Output Form::view(void *data, nb::handle owner) const {
  return {data, shape.size(), shape.data(), owner, nullptr, type};
}

} // namespace nnc::python
