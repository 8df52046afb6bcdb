// Loads any bytes as a program, with a header that makes them pass for undamaged. What the loader
// accepts then runs on the device of HostDevice.cpp.
#include "nnc/nnc.hpp"
#include "runtime/format/Checksum.h"
#include "runtime/format/Header.h"

#include <cstring>

using namespace nnc;

namespace {

void seal(std::span<std::byte> file) {
  format::Header header;
  if (file.size() < sizeof header)
    return;
  std::memcpy(&header, file.data(), sizeof header);
  std::span body = file.subspan(sizeof header);
  header.fileBytes = file.size();
  header.checksum = format::Checksum()
                        .add(body.data(), body.size())
                        .add(&header, offsetof(format::Header, checksum))
                        .value();
  std::memcpy(file.data(), &header, sizeof header);
}

/// Throws if the memory would be too much for a fuzzer.
std::vector<char> memoryFor(const nnc_tensor &tensor, std::span<const int64_t> shape) {
  double bits = nnc_type_bits(tensor.type);
  for (int64_t size : shape)
    bits *= static_cast<double>(size);
  if (bits > 1 << 23)
    throw Exception(NNC_ERROR_MEMORY, "");
  return std::vector<char>((static_cast<size_t>(bits) + 7) / 8);
}

/// On a picture that is three steps higher than a tile, and two wider.
void runTiles(const Program &program, Context &context) {
  if (program.inputs().empty() || !program.inputs()[0].tile_axes)
    return;
  const nnc_tensor &first = program.inputs()[0];
  auto side = [&](int number, uint32_t steps) {
    const nnc_tile_axis &along = first.tile_axes[number];
    return static_cast<uint32_t>(first.shape[along.axis]) + steps * along.step;
  };
  nnc_size picture = {side(1, 2), side(0, 3)};
  std::vector<std::vector<char>> memory;
  auto whole = [&](const nnc_tensor &tensor) -> std::vector<char> & {
    return memory.emplace_back(memoryFor(tensor, tiledShape(program.variant(), tensor, picture)));
  };
  std::vector<nnc_input> inputs;
  std::vector<nnc_output> outputs;
  for (const nnc_tensor &tensor : program.inputs())
    inputs.push_back(in(whole(tensor)));
  for (const nnc_tensor &tensor : program.outputs())
    outputs.push_back(out(whole(tensor)));
  context.runTiled(picture, inputs, outputs);
}

void run(const Program &program) {
  Context context(program, {.steps = 3, .poison = true});
  context.run();
  context.timeDispatches();
  runTiles(program, context);
  if (program.inputs().empty() || program.outputs().empty())
    return;
  nnc_state state = {program.outputs().back().name, program.inputs().back().name};
  Context(program, {.states = &state, .state_count = 1}).run();
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::byte *data, size_t size) {
  static const Device device;
  std::vector bytes(data, data + size);
  seal(bytes);
  try {
    File file(bytes.data(), size);
    for (const nnc_variant &variant : file.variants())
      try {
        run(Program(device, file, {.variant = &variant, .threads = 1}));
      } catch (const Exception &) {
        // The next variant may fit.
      }
  } catch (const Exception &refusal) {
    if (refusal.status != NNC_ERROR_FILE)
      throw;
  }
  return 0;
}
