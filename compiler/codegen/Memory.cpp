#include "compiler/codegen/Memory.h"

#include "dialects/kernel/Layout.h"
#include "passes/kernel/Counting.h"

using namespace mlir;

namespace nnc::codegen {

using kernel::Index;

static std::string wordsType(int64_t words) { return words == 1 ? "uint" : text("uvec{0}", words); }

/// The Minifloat of include/formats.glsl that describes `type`.
static std::string minifloat(FloatType type) {
  const llvm::fltSemantics &semantics = type.getFloatSemantics();
  auto bitsOf = [](const APFloat &value) {
    return static_cast<int64_t>(value.bitcastToAPInt().getZExtValue());
  };
  bool isSigned = APFloat::semanticsHasSignedRepr(semantics);
  return text("Minifloat({0}, {1}, {2}, {3}, {4}, {5})",
              isSigned ? int64_t{1} << (type.getWidth() - 1) : 0,
              APFloat::semanticsPrecision(semantics) - 1, APFloat::semanticsMinExponent(semantics),
              bitsOf(APFloat::getLargest(semantics)),
              APFloat::semanticsHasInf(semantics) ? bitsOf(APFloat::getInf(semantics)) : -1,
              APFloat::semanticsHasNaN(semantics) ? bitsOf(APFloat::getNaN(semantics)) : -1);
}

std::string encodeFloat(FloatType type, const std::string &value) {
  if (type.isF16())
    return text("packHalves(vec2({0}, 0.0))", value);
  return type.isBF16() ? text("encodeBfloat({0})", value)
                       : text("encodeMinifloat({0}, {1})", minifloat(type), value);
}

std::string decodeFloat(FloatType type, const std::string &bits) {
  if (type.isF16())
    return text("unpackHalves({0}).x", bits);
  return type.isBF16() ? text("uintBitsToFloat({0} << 16)", bits)
                       : text("decodeMinifloat({0}, {1})", minifloat(type), bits);
}

std::string packHalves(Code &code, const Scalar &low, const Scalar &high) {
  if (low.word.empty() || high.word.empty())
    return code.let("uint", text("packHalves(vec2({0}, {1}))", low.text, high.text));
  if (low.word == high.word && low.half == 0 && high.half == 1)
    return low.word;
  return code.let("uint", text("({0} {1}) | ({2} {3})", low.word, low.half ? ">> 16" : "& 0xFFFFu",
                               high.word, high.half ? "& 0xFFFF0000u" : "<< 16"));
}

/// An element of up to 32 bits, from bit `shift` of `word`.
static Scalar decode(Code &code, Type element, const std::string &word, const Index &shift) {
  unsigned bits = storageBits(element);
  if (element.isF16() && shift.isConstant()) {
    int half = shift.is(0) ? 0 : 1;
    return {.text = code.let("vec2", text("unpackHalves({0})", word)) + (half ? ".y" : ".x"),
            .word = word,
            .half = half};
  }
  auto field = [&](const std::string &source) {
    return bits == 32 ? source
                      : text("bitfieldExtract({0}, {1}, {2})", source, code.index(shift), bits);
  };
  if (element.isF32())
    return {code.let("float", text("uintBitsToFloat({0})", word))};
  if (auto type = dyn_cast<FloatType>(element))
    return {code.let("float", decodeFloat(type, field(word)))};
  if (element.isInteger(1))
    return {code.let("bool", field(word) + " != 0u")};
  return {code.let("int", element.isUnsignedInteger() ? text("int({0})", field(word))
                                                      : field(text("int({0})", word)))};
}

/// The words that hold `values`.
static SmallVector<std::string> encode(Code &code, Type element, ArrayRef<Scalar> values) {
  SmallVector<std::string> words;
  size_t bits = storageBits(element);
  for (auto [lane, value] : llvm::enumerate(values)) {
    if (bits == 64) {
      std::string pair = code.let(
          "uvec2", text(isa<FloatType>(element) ? "encodeDouble({0})" : "uvec2({0})", value.text));
      words.append({pair + ".x", pair + ".y"});
    } else if (element.isF16()) {
      if (lane % 2 == 1)
        words.push_back(packHalves(code, values[lane - 1], value));
    } else {
      auto type = dyn_cast<FloatType>(element);
      std::string field = !type          ? text("uint({0})", value.text)
                          : type.isF32() ? text("floatBitsToUint({0})", value.text)
                                         : encodeFloat(type, value.text);
      if (size_t shift = lane * bits % 32; shift == 0)
        words.push_back(field);
      else
        words.back() = code.let(
            "uint", text("bitfieldInsert({0}, {1}, {2}, {3})", words.back(), field, shift, bits));
    }
  }
  return words;
}

Memory::Memory(program::DispatchOp dispatch)
    : dispatch(dispatch), bindings(program::bindingsOf(dispatch)) {}

size_t Memory::bindingOf(Value tensor) const {
  return llvm::find(bindings, tensor.getDefiningOp()) - bindings.begin();
}

std::string Memory::array(size_t binding, int64_t words) {
  arrays.emplace(binding, words);
  return text("buffer{0}x{1}", binding, words);
}

Scalar Memory::load(HookCode &code, BlockArgument argument, ArrayRef<Index> indices) {
  Value tensor = dispatch.getInputs()[argument.getArgNumber()];
  Type element = elementTypeOf(tensor);
  kernel::Layout layout(tensorType(tensor));
  int64_t bits = storageBits(element);
  Index position = layout.positionOf(indices);

  // The widest vector in which the element's place is known. Lanes that share one load it once.
  int64_t leastWords = bits == 64 ? 2 : 1;
  int64_t words = std::clamp<int64_t>(code.lanes * bits / 32, leastWords, 4);
  while (words > leastWords && !(position % (32 * words / bits)).isConstant())
    words /= 2;
  int64_t perVector = 32 * words / bits, vectors = kernel::ceilDiv(layout.elements(), perVector);
  Index vector = position / perVector, bit = position % perVector * bits;

  auto fetch = [&](Code &into) {
    int64_t first = program::offsetOf(tensor) / (4 * words);
    std::string place = vector.isWithin(vectors) ? into.index(vector + first)
                                                 : text("min(uint({0}), {1}u) + {2}u",
                                                        into.index(vector), vectors - 1, first);
    return into.let(wordsType(words), text("{0}[{1}]", array(bindingOf(tensor), words), place));
  };
  std::string loaded;
  if (vector.isFromParameters()) {
    std::pair member(wordsType(words), fetch(code.early));
    size_t number = llvm::find(code.members, member) - code.members.begin();
    if (number == code.members.size())
      code.members.push_back(member);
    loaded = text("data.m{0}", number);
  } else {
    loaded = fetch(code.main);
  }

  int64_t word = (bit / 32).getConstant();
  if (bits == 64) {
    std::string pair = loaded + (word == 0 ? ".xy" : ".zw");
    return {isa<FloatType>(element) ? code.main.let("float", text("decodeDouble({0})", pair))
                                    : code.main.let("ivec2", text("ivec2({0})", pair))};
  }
  Scalar value =
      decode(code.main, element, words == 1 ? loaded : loaded + '.' + "xyzw"[word], bit % 32);
  // Between kernels, a boolean is a whole word.
  if (elementTypeOf(argument).isInteger(1) && !element.isInteger(1))
    return {code.main.let("bool", value.text + " != 0")};
  return value;
}

std::pair<std::string, Index> Memory::locate(BlockArgument argument, ArrayRef<Index> indices) {
  Value tensor = dispatch.getInputs()[argument.getArgNumber()];
  Index position = kernel::Layout(tensorType(tensor)).positionOf(indices);
  return {array(bindingOf(tensor), 4), position / (128 / storageBits(elementTypeOf(tensor))) +
                                           program::offsetOf(tensor) / kernel::kVectorBytes};
}

void Memory::store(Code &code, const Index &position, ArrayRef<Scalar> values,
                   const std::string &condition) {
  SmallVector<std::string> words = encode(code, resultType().getElementType(), values);
  auto width = static_cast<int64_t>(words.size());
  std::string place = code.index(position / static_cast<int64_t>(values.size()));
  code.statement(text("{0}{1}[{2}] = {3}({4})", condition.empty() ? "" : "if (" + condition + ") ",
                      array(0, width), place, wordsType(width), llvm::join(words, ", ")));
}

void Memory::fault(Code &code, const std::string &condition) {
  code.statement(text("if ({0}) atomicOr({1}[0], 1u)", condition, array(bindings.size(), 1)));
}

std::string Memory::declarations() const {
  std::string result;
  for (auto [binding, words] : arrays) {
    StringRef access = binding == 0 ? "writeonly " : binding < bindings.size() ? "readonly " : "";
    result +=
        text("layout(binding = {0}, std430) {1}buffer Buffer{0}x{2} {{ {3} buffer{0}x{2}[]; };\n",
             binding, access, words, wordsType(words));
  }
  return result;
}

} // namespace nnc::codegen
