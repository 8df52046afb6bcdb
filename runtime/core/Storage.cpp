#include "runtime/core/Storage.h"

#include "runtime/core/Failure.h"
#include "runtime/core/Memory.h"

#include <algorithm>
#include <cstring>

namespace nnc::runtime {

using format::Space;

/// Up to this size, kernels write an output across the bus, which saves a barrier and a copy.
constexpr uint64_t directOutputBytes = uint64_t{64} << 10;

static size_t findTensor(std::span<const nnc_tensor> tensors, const char *name, const char *role) {
  require(name, "a tensor's name is null");
  for (size_t index = 0; index < tensors.size(); ++index)
    if (std::string_view(tensors[index].name) == name)
      return index;
  fail(NNC_ERROR_ARGUMENT, text("the program has no %s '%s'", role, name));
}

/// For each output, whether a later kernel reads it, which must not happen across the bus.
static std::vector<bool> outputsReadBack(const Variant &variant) {
  std::vector<bool> read(variant.outputs.size());
  for (const format::Dispatch *dispatch : variant.dispatches)
    for (const format::Binding *binding : *dispatch->bindings())
      if (binding->space() == Space::Output && !binding->written())
        read[binding->index()] = true;
  return read;
}

Storage::Storage(const Program &program, std::span<const nnc_state> states,
                 const ExternalBuffers *external, const Storage *sibling)
    : program(program), inputs(program.variant.inputs.size()),
      outputs(program.variant.outputs.size()), faults(program.variant.faultCount) {
  const Variant &variant = program.variant;
  bool unified = program.device->capabilities.unifiedMemory;
  std::vector<bool> hidden = linkStates(states), readBack = outputsReadBack(variant);

  Allocator allocator(*program.device);
  std::vector<TensorStorage *> direct;
  auto expose = [&](TensorStorage &tensor, uint64_t bytes, bool inPlace, Memory memory) {
    allocator.request(tensor.host, bytes, Memory::Host);
    if (inPlace)
      direct.push_back(&tensor);
    else
      allocator.request(tensor.device, bytes, memory);
  };
  for (size_t index = 0; index < inputs.size(); ++index) {
    uint64_t bytes = paddedBytes(variant.inputs[index]);
    if (external && external->inputs[index])
      inputs[index].device = external->inputs[index];
    else if (inputs[index].source)
      allocator.request(inputs[index].device, bytes, Memory::Device);
    else
      expose(inputs[index], bytes, unified, Memory::Upload);
  }
  for (size_t index = 0; index < outputs.size(); ++index) {
    uint64_t bytes = paddedBytes(variant.outputs[index]);
    if (external && external->outputs[index])
      outputs[index].device = external->outputs[index];
    else if (hidden[index])
      allocator.request(outputs[index].device, bytes, Memory::Device);
    else
      expose(outputs[index], bytes, unified || (bytes <= directOutputBytes && !readBack[index]),
             Memory::Device);
  }
  uint64_t arenaBytes = (program.summary.arena_bytes + 3) / 4 * 4;
  if (sibling) {
    require(sibling->program.device == program.device && sibling->arena.size >= arenaBytes,
            "an arena can only be shared on one device, and must be large enough; make the context "
            "of the variant with the largest arena_bytes first");
    arena = sibling->arena;
  } else if (arenaBytes) {
    allocator.request(arena, arenaBytes, Memory::Device);
  }
  if (variant.usesSeed)
    allocator.request(seed, sizeof(Seed), Memory::Host);
  for (Range &fault : faults)
    allocator.request(fault, sizeof(uint32_t), Memory::Host);
  allocator.allocate();

  for (TensorStorage *tensor : direct)
    tensor->device = tensor->host;
  clear();
}

std::vector<bool> Storage::linkStates(std::span<const nnc_state> states) {
  std::vector<bool> hidden(outputs.size());
  for (const nnc_state &state : states) {
    size_t output = findTensor(program.variant.outputs, state.output, "output");
    size_t input = findTensor(program.variant.inputs, state.input, "input");
    const nnc_tensor &from = program.variant.outputs[output], &to = program.variant.inputs[input];
    std::span fromShape(from.shape, from.rank), toShape(to.shape, to.rank);
    if (from.type != to.type || !std::ranges::equal(fromShape, toShape))
      fail(NNC_ERROR_ARGUMENT,
           text("output '%s' is %s %s, so it cannot feed input '%s', which is %s %s", from.name,
                nnc_type_name(from.type), shapeText(fromShape).c_str(), to.name,
                nnc_type_name(to.type), shapeText(toShape).c_str()));
    if (inputs[input].source)
      fail(NNC_ERROR_ARGUMENT, text("input '%s' is fed twice", to.name));
    inputs[input].source = output;
    hidden[output] = !state.readable;
  }
  return hidden;
}

/// Zeroes all that a run reads before anything has written it.
void Storage::clear() {
  auto zero = [](const Range &range) {
    if (range.data())
      std::memset(range.data(), 0, range.size);
  };
  Commands fills;
  for (const TensorStorage &input : inputs) {
    zero(input.host);
    if (input.needsCopy())
      zero(input.device);
    if (input.source)
      fills.emplace_back(command::Fill{input.device, 0});
  }
  zero(seed);
  std::ranges::for_each(faults, zero);
  execute(*program.device, std::move(fills));
}

Range Storage::resolve(const format::Binding &binding) const {
  auto whole = [&]() -> const Range & {
    switch (binding.space()) {
    case Space::Weights:
      return program.weights(binding.index());
    case Space::Input:
      return inputs[binding.index()].device;
    case Space::Output:
      return outputs[binding.index()].device;
    case Space::Seed:
      return seed;
    case Space::Fault:
      return faults[binding.index()];
    case Space::Arena:
      break;
    }
    return arena;
  };
  return whole().slice(binding.offset(), binding.size());
}

} // namespace nnc::runtime
