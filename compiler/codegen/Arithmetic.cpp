// An op such as `math.tanh` becomes a call of `op_tanh` in include/math.glsl, so a new op needs no
// code here. Ops on i64 and i1 get those suffixes.
#include "compiler/codegen/Arithmetic.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "passes/kernel/families/Glsl.h"
#include "llvm/Support/Format.h"

using namespace mlir;

namespace nnc::codegen {

using kernel::Index;

Scalar literal(Type, double value) {
  auto rounded = static_cast<float>(value);
  if (!std::isnormal(rounded) && (rounded != 0 || std::signbit(rounded)))
    return {text("uintBitsToFloat({0}u)", llvm::bit_cast<uint32_t>(rounded))};
  std::string digits;
  llvm::raw_string_ostream(digits) << llvm::format(rounded < 0 ? "(%#.9g)" : "%#.9g", rounded);
  return {digits};
}

Scalar literal(Type type, int64_t value) {
  auto word = [](int64_t bits) { return text("int({0}u)", static_cast<uint32_t>(bits)); };
  if (isa<FloatType>(type))
    return literal(type, static_cast<double>(value));
  if (type.isInteger(1))
    return {value != 0 ? "true" : "false"};
  if (type.isInteger(64))
    return {text("ivec2({0}, {1})", word(value), word(value >> 32))};
  auto narrow = static_cast<int32_t>(value);
  return {narrow >= 0 ? std::to_string(narrow) : word(narrow), Index(narrow)};
}

namespace {

class BodyEmitter {
public:
  BodyEmitter(Code &code, Memory &memory, Operation *owner, Reader read, const std::string &isReal)
      : code(code), memory(memory), owner(owner), read(read), isReal(isReal) {}

  SmallVector<Scalar> emit(Block &block, ArrayRef<Scalar> arguments) {
    for (auto [argument, value] : llvm::zip_equal(block.getArguments(), arguments))
      values[argument] = value;
    for (Operation &op : block.without_terminator()) {
      if (auto loop = dyn_cast<scf::ForOp>(op)) {
        emitLoop(loop);
        continue;
      }
      if (isa<arith::MulUIExtendedOp>(op)) {
        values[op.getResult(0)] = let(&op, call("op_muli", &op));
        values[op.getResult(1)] = let(&op, call("multiplyHigh", &op));
        continue;
      }
      Scalar result = emitOp(&op);
      values[op.getResult(0)] = result;
    }
    return llvm::map_to_vector(block.getTerminator()->getOperands(),
                               [&](Value value) { return values.at(value); });
  }

private:
  const std::string &operand(Operation *op, unsigned number) {
    return values.at(op->getOperand(number)).text;
  }

  Scalar let(Operation *op, const std::string &expression) {
    return {code.let(kernel::glslScalar(op->getResult(0).getType()), expression)};
  }

  std::string call(const Twine &name, Operation *op) {
    auto arguments = llvm::map_range(op->getOperands(), [&](Value v) { return values.at(v).text; });
    return text("{0}({1})", name.str(), llvm::join(arguments, ", "));
  }

  static StringRef suffixOf(Type type) {
    return type.isInteger(64) ? "_i64" : type.isInteger(1) ? "_i1" : "";
  }

  Scalar emitOp(Operation *op) {
    Type type = op->getResult(0).getType();
    if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
      if (auto real = dyn_cast<FloatAttr>(constant.getValue()))
        return literal(type, real.getValueAsDouble());
      return literal(type, cast<IntegerAttr>(constant.getValue()).getValue().getSExtValue());
    }
    if (auto element = dyn_cast<graph::ReadOp>(op))
      return emitRead(element);
    if (auto checked = dyn_cast<graph::CheckedIndexOp>(op))
      return emitCheckedIndex(checked);
    if (isa<arith::SelectOp>(op))
      return let(op, text("{0} ? {1} : {2}", operand(op, 0), operand(op, 1), operand(op, 2)));
    if (isa<CastOpInterface>(op))
      return emitCast(op);
    if (std::optional<Index> index = symbolic(op))
      return {code.index(*index), index};

    std::string name = "op_" + op->getName().stripDialect().str();
    if (auto compare = dyn_cast<arith::CmpFOp>(op))
      name += "_" + stringifyEnum(compare.getPredicate()).str();
    if (auto compare = dyn_cast<arith::CmpIOp>(op))
      name += "_" + stringifyEnum(compare.getPredicate()).str();
    // A reciprocal, as in a sigmoid, is never rounded to an integer, so it need not be exact.
    if (isa<arith::DivFOp>(op) && operand(op, 0) == literal(type, 1.0).text)
      return let(op, "1.0 / " + operand(op, 1));
    return let(op, call(name + suffixOf(op->getOperand(0).getType()), op));
  }

  /// The result of index arithmetic whose range is known.
  std::optional<Index> symbolic(Operation *op) {
    if (op->getNumOperands() != 2 || !op->getResult(0).getType().isInteger(32))
      return std::nullopt;
    const auto &a = values.at(op->getOperand(0)).index, &b = values.at(op->getOperand(1)).index;
    if (!a || !b)
      return std::nullopt;
    std::optional<Index> result;
    bool dividesPlainly = a->min() >= 0 && b->isConstant() && b->getConstant() > 0;
    if (isa<arith::AddIOp>(op))
      result = *a + *b;
    else if (isa<arith::SubIOp>(op))
      result = *a - *b;
    else if (isa<arith::MulIOp>(op) && (a->isConstant() || b->isConstant()))
      result = b->isConstant() ? *a * b->getConstant() : *b * a->getConstant();
    else if (isa<arith::DivSIOp>(op) && dividesPlainly)
      result = *a / b->getConstant();
    else if (isa<arith::RemSIOp>(op) && dividesPlainly)
      result = *a % b->getConstant();
    return result && llvm::isInt<32>(result->min()) && llvm::isInt<32>(result->max())
               ? result
               : std::nullopt;
  }

  /// A value of a narrow type is held in its compute type: an integer as its low bits, and a float
  /// already rounded.
  Scalar emitCast(Operation *op) {
    Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
    std::string value = operand(op, 0);
    auto fromFloat = dyn_cast<FloatType>(from), toFloat = dyn_cast<FloatType>(to);
    unsigned fromBits = from.getIntOrFloatBitWidth(), toBits = to.getIntOrFloatBitWidth();
    if (isa<arith::BitcastOp>(op)) {
      if (fromFloat)
        value = fromBits == 32 ? text("floatBitsToInt({0})", value)
                               : text("int({0})", encodeFloat(fromFloat, value));
      if (toFloat)
        value =
            toBits == 32
                ? text("intBitsToFloat({0})", value)
                : decodeFloat(toFloat, text("bitfieldExtract(uint({0}), 0, {1})", value, toBits));
      return let(op, value);
    }
    if (fromFloat && toFloat)
      return let(op, toBits < 32 ? decodeFloat(toFloat, encodeFloat(toFloat, value)) : value);
    std::string name = "op_" + op->getName().stripDialect().str();
    if (fromFloat)
      return let(op, call(name + suffixOf(to), op));

    bool isSigned = isa<arith::ExtSIOp, arith::SIToFPOp>(op);
    if (fromBits == 1)
      value = text("({0} ? {1} : 0)", value, isSigned ? -1 : 1);
    else if (fromBits < 32)
      value = text(isSigned ? "bitfieldExtract({0}, 0, {1})"
                            : "int(bitfieldExtract(uint({0}), 0, {1}))",
                   value, fromBits);
    if (toFloat)
      return let(op, text("{0}{1}({2})", name, fromBits == 64 ? "_i64" : "", value));
    if (fromBits == 64)
      value += ".x";
    if (toBits == 64)
      return let(op, text(isSigned ? "ivec2({0}, {0} >> 31)" : "ivec2({0}, 0)", value));
    return let(op, toBits == 1 ? text("({0} & 1) != 0", value) : value);
  }

  Scalar emitRead(graph::ReadOp op) {
    kernel::Indices indices;
    auto input = static_cast<unsigned>(op.getInput());
    for (auto [value, size] : llvm::zip_equal(op.getIndices(), shapeOf(owner->getOperand(input)))) {
      const Scalar &index = values.at(value);
      // A symbolic index may be a little out of range, as the load confines its address anyway.
      constexpr int64_t kSlack = 64;
      if (index.index && (*index.index + kSlack).isWithin(size + 2 * kSlack))
        indices.push_back(*index.index);
      else
        indices.push_back(Index::local(
            code.let("int", text("clamp({0}, 0, {1})", index.text, size - 1)), 0, size - 1));
    }
    return read(input, indices);
  }

  Scalar emitCheckedIndex(graph::CheckedIndexOp op) {
    std::string given = values.at(op.getIndex()).text;
    if (op.getIndex().getType().isInteger(64))
      given = code.let("int", text("saturate_i64({0})", given));
    auto size = static_cast<int64_t>(op.getSize());
    std::string wrapped = code.let("int", text("{0} < 0 ? {0} + {1} : {0}", given, size));
    std::string isBad = code.let("bool", text("uint({0}) >= {1}u", wrapped, size));
    memory.fault(code, isReal.empty() ? isBad : isBad + " && " + isReal);
    std::string index = code.let("int", text("{0} ? 0 : {1}", isBad, wrapped));
    return {index, Index::local(index, 0, size - 1)};
  }

  /// Writes out a short loop, so that its reads have known places and neighbours can share them.
  bool unroll(scf::ForOp loop) {
    constexpr int64_t kMostTurns = 8, kMostOps = 16;
    std::optional<int64_t> low = getConstantIntValue(loop.getLowerBound());
    std::optional<int64_t> high = getConstantIntValue(loop.getUpperBound());
    if (!low || !high || *high - *low > kMostTurns || !isConstantIntValue(loop.getStep(), 1) ||
        llvm::hasNItemsOrMore(*loop.getBody(), kMostOps) || !loop.getOps<scf::ForOp>().empty())
      return false;
    auto state =
        llvm::map_to_vector(loop.getInitArgs(), [&](Value value) { return values.at(value); });
    for (int64_t turn = *low; turn < *high; ++turn) {
      state.insert(state.begin(), literal(loop.getInductionVar().getType(), turn));
      state = emit(*loop.getBody(), state);
    }
    for (auto [result, value] : llvm::zip_equal(loop.getResults(), state))
      values[result] = value;
    return true;
  }

  void emitLoop(scf::ForOp loop) {
    if (unroll(loop))
      return;
    Scalar low = values.at(loop.getLowerBound()), high = values.at(loop.getUpperBound());
    SmallVector<Scalar> arguments = {{code.variable("int", low.text)}};
    std::string counter = arguments[0].text;
    if (low.index && high.index && low.index->min() < high.index->max())
      arguments[0].index = Index::local(counter, low.index->min(), high.index->max() - 1);
    for (auto [initial, result] : llvm::zip_equal(loop.getInitArgs(), loop.getResults())) {
      arguments.push_back(
          {code.variable(kernel::glslScalar(result.getType()), values.at(initial).text)});
      values[result] = arguments.back();
    }
    code.open(
        text("for (; {0} < {1}; {0} += {2})", counter, high.text, values.at(loop.getStep()).text));
    SmallVector<Scalar> next = emit(*loop.getBody(), arguments);
    // All the new values are taken before any is assigned.
    for (auto [value, result] : llvm::zip_equal(next, loop.getResults()))
      value.text = code.variable(kernel::glslScalar(result.getType()), value.text);
    for (auto [value, state] : llvm::zip_equal(next, ArrayRef(arguments).drop_front()))
      code.statement(state.text + " = " + value.text);
    code.close();
  }

  Code &code;
  Memory &memory;
  Operation *owner;
  Reader read;
  const std::string &isReal;
  DenseMap<Value, Scalar> values;
};

} // namespace

Scalar emitBody(Code &code, Memory &memory, Operation *op, ArrayRef<Scalar> arguments, Reader read,
                const std::string &isReal) {
  return BodyEmitter(code, memory, op, read, isReal).emit(op->getRegion(0).front(), arguments)[0];
}

} // namespace nnc::codegen
