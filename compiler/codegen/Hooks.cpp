// Each lane is generated on its own. A load *pulls* an element back through the ops before a stage,
// as far as memory. A store *pushes* one through the ops after it, and pulls their other operands.
#include "compiler/codegen/Hooks.h"

#include "compiler/codegen/Arithmetic.h"
#include "dialects/graph/Evaluate.h"
#include "dialects/kernel/Layout.h"
#include "dialects/kernel/Remap.h"
#include "passes/kernel/families/Glsl.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace nnc::codegen {
namespace {

using kernel::Element;
using kernel::Hook;
using kernel::Index;
using kernel::Indices;

Type computeTypeOf(Value tensor) { return computeType(elementTypeOf(tensor)); }

class HookEmitter {
public:
  HookEmitter(const Hook &hook, Memory &memory) : hook(hook), memory(memory) {
    parts.lanes = static_cast<int64_t>(hook.lanes.size());
  }

  std::string emit() {
    switch (hook.kind) {
    case Hook::Kind::Load:
      code.statement("return " + gather(pullLanes()));
      return functions(valueType(), false);
    case Hook::Kind::Pass:
      code.statement("return " + gather(pushLanes(hook.target).second));
      return functions(valueType(), true);
    case Hook::Kind::Store:
      storeLanes();
      return functions("void", true);
    case Hook::Kind::Fill:
      fill();
      return functions("void", false);
    case Hook::Kind::Locate:
      return locator();
    }
    llvm_unreachable("every kind is handled");
  }

private:
  Scalar zeroOf(Value tensor) const { return literal(computeTypeOf(tensor), int64_t{0}); }

  Scalar choose(Value tensor, const std::string &condition, const Scalar &a, const Scalar &b) {
    if (condition.empty() || condition == "false")
      return condition.empty() ? a : b;
    Scalar result{code.let(kernel::glslScalar(computeTypeOf(tensor)),
                           text("{0} ? {1} : {2}", condition, a.text, b.text))};
    // Choosing between words keeps fp16 values packed on their way to the matrix units.
    bool isZero = b.text == zeroOf(tensor).text;
    if (!a.word.empty() && (isZero || (!b.word.empty() && a.half == b.half))) {
      result.word =
          code.let("uint", text("{0} ? {1} : {2}", condition, a.word, isZero ? "0u" : b.word));
      result.half = a.half;
    }
    return result;
  }

  std::string isRealAnd(const std::string &condition) const {
    return isReal.empty() || condition.empty() ? isReal + condition : isReal + " && " + condition;
  }

  /// `tensor`'s element where it exists, and else `otherwise()`.
  Scalar pullOr(Value tensor, const Element &element, function_ref<Scalar()> otherwise) {
    std::string exists = code.condition(element.bounds);
    if (exists.empty() || exists == "false")
      return exists.empty() ? pull(tensor, element.indices) : otherwise();
    std::string outer = std::exchange(isReal, isRealAnd(exists));
    Scalar value = pull(tensor, element.indices);
    isReal = outer;
    return choose(tensor, exists, value, otherwise());
  }

  Scalar pull(Value tensor, ArrayRef<Index> indices) {
    std::string key = text("{0} {1}", tensor.getAsOpaquePointer(), isReal);
    for (const Index &index : indices)
      key += text(" {0}", index.hash());
    return code.remember(key, [&] { return compute(tensor, indices); });
  }

  Scalar compute(Value tensor, ArrayRef<Index> indices) {
    Operation *op = tensor.getDefiningOp();
    if (!op)
      return memory.load(parts, cast<BlockArgument>(tensor), indices);
    if (std::optional<HostTensor> constant = graph::getConstant(tensor)) {
      Type type = computeTypeOf(tensor);
      return isa<FloatType>(type) ? literal(type, constant->toFloats()[0])
                                  : literal(type, constant->toIntegers()[0]);
    }
    if (kernel::isView(op))
      return pull(op->getOperand(0), kernel::sourceIndices(op, indices));
    if (auto concat = dyn_cast<graph::ConcatOp>(op))
      return pullConcat(concat.getInputs(), concat.getAxis(), {Indices(indices)});
    if (auto pad = dyn_cast<graph::PadOp>(op))
      return pullPad(pad, indices);
    if (isa<graph::ElementwiseOp>(op))
      return applyElementwise(op, indices, DenseMap<Value, Scalar>());
    return applyGenerate(op, indices, [&](unsigned input, ArrayRef<Index> at) {
      return pull(op->getOperand(input), at);
    });
  }

  Scalar applyBody(Operation *op, ArrayRef<Index> indices, ArrayRef<Scalar> arguments,
                   Reader read) {
    // Readers may look past a tensor's edge and drop what they find. No index is bad out there.
    Element own;
    if (kernel::canFault(op))
      for (auto [index, size] : llvm::zip_equal(indices, shapeOf(op->getResult(0))))
        own.require(index, size);
    return emitBody(code, memory, op, arguments, read, isRealAnd(code.condition(own.bounds)));
  }

  Scalar applyGenerate(Operation *op, ArrayRef<Index> indices, Reader read) {
    auto arguments = llvm::map_to_vector(
        indices, [&](const Index &index) { return Scalar{code.index(index), index}; });
    return applyBody(op, indices, arguments, read);
  }

  Scalar applyElementwise(Operation *op, ArrayRef<Index> indices,
                          const DenseMap<Value, Scalar> &known) {
    auto arguments = llvm::map_to_vector(op->getOperands(), [&](Value input) {
      return known.contains(input) ? known.at(input)
                                   : pull(input, kernel::broadcastIndices(indices, shapeOf(input)));
    });
    return applyBody(op, indices, arguments, {});
  }

  Scalar pullConcat(ValueRange inputs, uint64_t axis, const Element &element) {
    int64_t size = shapeOf(inputs[0])[axis];
    Element first = element, rest = element;
    first.require(element.indices[axis], size);
    rest.indices[axis] = element.indices[axis] - size;
    return pullOr(inputs[0], first, [&] {
      return inputs.size() > 1 ? pullConcat(inputs.drop_front(), axis, rest) : zeroOf(inputs[0]);
    });
  }

  Scalar pullPad(graph::PadOp pad, ArrayRef<Index> indices) {
    Element source;
    for (auto [index, low, size] :
         llvm::zip_equal(indices, pad.getLow(), shapeOf(pad.getInput()))) {
      Index place = index - low;
      if (pad.getKind() == graph::PadMode::Constant)
        source.require(place, size);
      else if (!place.isWithin(size))
        place = Index::local(code.let("int", text("pad_{0}({1}, {2})", stringifyEnum(pad.getKind()),
                                                  code.index(place), size)),
                             0, size - 1);
      source.indices.push_back(place);
    }
    return pullOr(pad.getInput(), source,
                  [&] { return pull(pad.getValue(), Indices(shapeOf(pad.getValue()).size())); });
  }

  SmallVector<Scalar> pullLanes() {
    return llvm::map_to_vector(hook.lanes, [&](const Element &lane) {
      return pullOr(hook.value, lane, [&] { return zeroOf(hook.value); });
    });
  }

  /// Takes a lane of the hook's parameter `value` through `ops`. Gives its place after them, and
  /// its value in each.
  std::pair<Element, DenseMap<Value, Scalar>> push(size_t lane, ArrayRef<Operation *> ops) {
    Element place = hook.lanes[lane];
    DenseMap<Value, Scalar> known = {{hook.value, {laneOfParameter(lane)}}};
    for (size_t step = 0; step < ops.size(); ++step) {
      Operation *op = ops[step];
      // Fusion lets a `generate` read the pushed value only in place, or in its vector's lanes.
      auto read = [&](unsigned input, ArrayRef<Index> at) {
        Value tensor = op->getOperand(input);
        if (!known.contains(tensor))
          return pull(tensor, at);
        if (kernel::readsInPlace(op->getOpOperand(input)))
          return known.at(tensor);
        llvm::SaveAndRestore outer(isReal);
        return push(lane / 4 * 4 + at.back().getConstant(), ops.take_front(step)).second.at(tensor);
      };
      isReal = code.condition(place.bounds);
      Scalar result = kernel::isView(op)           ? known.at(op->getOperand(0))
                      : isa<graph::GenerateOp>(op) ? applyGenerate(op, place.indices, read)
                                                   : applyElementwise(op, place.indices, known);
      known[op->getResult(0)] = result;
      if (kernel::isView(op))
        place = kernel::destinationOf(op, place);
    }
    return {place, known};
  }

  /// Takes the hook's parameter `value` on to `target`. Lanes that do not exist there are zero.
  std::pair<std::vector<Element>, SmallVector<Scalar>> pushLanes(Value target) {
    std::vector<Element> places;
    SmallVector<Scalar> results;
    for (size_t lane = 0; lane < hook.lanes.size(); ++lane) {
      auto [place, known] = push(lane, kernel::opsBetween(hook.value, target));
      results.push_back(
          choose(target, code.condition(place.bounds), known.at(target), zeroOf(target)));
      places.push_back(std::move(place));
    }
    return {places, results};
  }

  void storeLanes() {
    auto [places, values] = pushLanes(kernel::yieldedBy(*hook.value.getDefiningOp()->getBlock()));
    kernel::Layout layout(memory.resultType());
    size_t width = layout.storeWidth(places);
    for (size_t lane = 0; lane < places.size(); lane += width)
      if (std::string exists = code.condition(places[lane].bounds); exists != "false")
        memory.store(code, layout.positionOf(places[lane].indices),
                     ArrayRef(values).slice(lane, width), exists);
  }

  void fill() {
    SmallVector<Scalar> values = pullLanes();
    size_t share = values.size() / hook.positions.size();
    size_t width = std::min<size_t>(share, 128 / storageBits(memory.resultType().getElementType()));
    for (size_t lane = 0; lane < values.size(); lane += width) {
      Element start;
      Index position = hook.positions[lane / share] + static_cast<int64_t>(lane % share);
      start.require(position, kernel::Layout(memory.resultType()).elements());
      memory.store(code, position, ArrayRef(values).slice(lane, width),
                   code.condition(start.bounds));
    }
  }

  std::string locator() {
    auto [array, place] = memory.locate(cast<BlockArgument>(hook.value), hook.lanes[0].indices);
    code.statement("return " + code.index(place));
    return text("#define {0}Buffer {1}\nint {0}({2}) {{\n{3}}\n", hook.name, array, hook.parameters,
                code.str());
  }

  /// The lanes in each vector of the hook's type.
  size_t vectorLanes() const { return std::min<size_t>(hook.lanes.size(), hook.packed ? 8 : 4); }

  std::string vectorType() const {
    Type type = computeTypeOf(hook.value);
    if (hook.packed)
      return text("uvec{0}", vectorLanes() / 2);
    return (vectorLanes() == 1 ? kernel::glslScalar(type) : kernel::glslVector(type)).str();
  }

  std::string valueType() const {
    size_t vectors = hook.lanes.size() / vectorLanes();
    return vectorType() + (vectors > 1 ? text("[{0}]", vectors) : "");
  }

  std::string laneOfParameter(size_t lane) const {
    if (hook.lanes.size() <= 4)
      return hook.lanes.size() == 1 ? "value" : text("value[{0}]", lane);
    return text("value[{0}][{1}]", lane / 4, lane % 4);
  }

  /// A value of the hook's type.
  std::string gather(ArrayRef<Scalar> values) {
    SmallVector<std::string> vectors;
    for (; !values.empty(); values = values.drop_front(vectorLanes())) {
      SmallVector<std::string> items;
      for (size_t lane = 0; lane < vectorLanes(); lane += hook.packed ? 2 : 1)
        items.push_back(hook.packed ? packHalves(code, values[lane], values[lane + 1])
                                    : values[lane].text);
      vectors.push_back(text("{0}({1})", vectorType(), llvm::join(items, ", ")));
    }
    return vectors.size() == 1 ? vectors[0]
                               : text("{0}({1})", valueType(), llvm::join(vectors, ", "));
  }

  /// The hook's two halves, and the whole.
  std::string functions(const std::string &resultType, bool takesValue) {
    if (parts.members.empty())
      parts.members.emplace_back("int", "0");
    std::string members, names;
    SmallVector<std::string> zeros;
    for (auto [number, member] : llvm::enumerate(parts.members)) {
      members += text(" {0} m{1};", member.first, number);
      zeros.push_back(member.first + "(0)");
    }
    // A hook that reads an input, and does no more, gives zeros for data that is zero.
    bool isCopy = isa<BlockArgument>(hook.value) && zeros[0] != "int(0)";
    llvm::ListSeparator comma;
    for (StringRef parameter : llvm::split(hook.parameters, ", "))
      names += (StringRef(comma) + parameter.split(' ').second).str();
    return text("struct {0}Data {{{1} };\n"
                "#define {0}Nothing {0}Data({11})\n#define {0}IsCopy {12}\n"
                "{0}Data {0}Fetch({2}) {{\n{3}  return {0}Data({4});\n}\n"
                "{5} {0}({2}{6}, {0}Data data) {{\n{7}}\n"
                "{5} {0}({2}{6}) {{ {8}{0}({9}{10}, {0}Fetch({9})); }\n",
                hook.name, members, hook.parameters, parts.early.str(),
                llvm::join(llvm::make_second_range(parts.members), ", "), resultType,
                takesValue ? ", " + valueType() + " value" : "", code.str(),
                resultType == "void" ? "" : "return ", names, takesValue ? ", value" : "",
                llvm::join(zeros, ", "), isCopy);
  }

  const Hook &hook;
  Memory &memory;
  HookCode parts;
  Code &code = parts.main;
  /// Where the element being computed is one that will be used. Empty if that is everywhere.
  std::string isReal;
};

} // namespace

std::string emitHook(const Hook &hook, Memory &memory) { return HookEmitter(hook, memory).emit(); }

} // namespace nnc::codegen
