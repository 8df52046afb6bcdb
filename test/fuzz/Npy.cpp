// Any bytes are either refused, or are an array whose data fills its shape.
#include "compiler/data/Npy.h"

#include "compiler/data/Elements.h"
#include "llvm/Support/MathExtras.h"

using namespace nnc;

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  llvm::Expected<Array> array = parseNpy({{data, size}, "input"});
  if (!array) {
    consumeError(array.takeError());
    return 0;
  }
  for (int32_t type : {NNC_BFLOAT16, NNC_INT4})
    adoptBitPatterns(*array, type);
  size_t bits = elementCount(array->shape) * nnc_type_bits(array->type);
  if (array->bytes.size() != llvm::divideCeil(bits, 8))
    std::abort();
  return 0;
}
