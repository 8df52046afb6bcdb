#include "runtime/core/Tiles.h"

#include "runtime/core/Failure.h"

#include <algorithm>
#include <cinttypes>
#include <cstring>

namespace nnc::runtime {
namespace {

/// Vertically and horizontally, in steps.
using Steps = std::array<int64_t, 2>;

/// How much larger the picture is than a tile.
Steps excessOf(const nnc_variant &variant, nnc_size picture) {
  std::span inputs(variant.inputs, variant.input_count);
  auto first = std::ranges::find_if(inputs, [](auto &input) { return input.tile_axes != nullptr; });
  require(first != inputs.end(), "the program cannot run in tiles; compile it with -tiled");
  Steps excess = {picture.height, picture.width};
  for (int side : {0, 1}) {
    int64_t tile = first->shape[first->tile_axes[side].axis], step = first->tile_axes[side].step;
    if (excess[side] < tile || (excess[side] - tile) % step != 0)
      fail(NNC_ERROR_ARGUMENT,
           text("the picture's %s is %" PRId64 ", and the program takes %" PRId64 ", %" PRId64
                ", %" PRId64 " and so on; pad the picture, or compile for another tile with -shape",
                side ? "width" : "height", excess[side], tile, tile + step, tile + 2 * step));
    excess[side] = (excess[side] - tile) / step;
  }
  return excess;
}

/// One of the program's tensors, and its counterpart for the whole picture.
class Tiled {
public:
  Tiled(const nnc_tensor &tensor, Steps excess) : tensor(tensor), excess(excess) {}

  int64_t wholeSize(size_t axis) const {
    int side = sideOf(axis);
    return tensor.shape[axis] + (side < 0 ? 0 : excess[side] * tensor.tile_axes[side].step);
  }

  /// Exact for any size that memory can have, and it cannot wrap.
  double wholeBytes() const {
    auto bytes = static_cast<double>(tensor.bytes);
    for (size_t axis = 0; axis < tensor.rank; ++axis)
      if (sideOf(axis) >= 0)
        bytes =
            bytes / static_cast<double>(tensor.shape[axis]) * static_cast<double>(wholeSize(axis));
    return bytes;
  }

  /// Calls `copy(tileOffset, wholeOffset, bytes)` for each run of the tile at `origin` that is
  /// clean.
  template <class Copy>
  void forEachRun(Steps origin, Copy copy, size_t axis = 0, size_t inTile = 0,
                  size_t inWhole = 0) const {
    if (!tensor.tile_axes)
      return copy(0, 0, tensor.bytes);
    int64_t begin = 0, end = tensor.shape[axis], offset = 0;
    if (int side = sideOf(axis); side >= 0) {
      const nnc_tile_axis &along = tensor.tile_axes[side];
      begin = origin[side] == 0 ? begin : along.clean_begin;
      end = origin[side] == excess[side] ? end : along.clean_end;
      offset = origin[side] * along.step;
    }
    inTile = inTile * tensor.shape[axis] + begin;
    inWhole = inWhole * wholeSize(axis) + offset + begin;
    if (axis < std::max(tensor.tile_axes[0].axis, tensor.tile_axes[1].axis)) {
      for (int64_t at = 0; at < end - begin; ++at)
        forEachRun(origin, copy, axis + 1, inTile + at, inWhole + at);
      return;
    }
    size_t unit = nnc_type_bits(tensor.type) / 8;
    while (++axis < tensor.rank)
      unit *= tensor.shape[axis];
    copy(inTile * unit, inWhole * unit, (end - begin) * unit);
  }

private:
  int sideOf(size_t axis) const {
    for (int side : {0, 1})
      if (tensor.tile_axes && tensor.tile_axes[side].axis == axis)
        return side;
    return -1;
  }

  const nnc_tensor &tensor;
  Steps excess;
};

void checkMemory(const nnc_tensor &tensor, const TensorStorage &storage, Steps excess,
                 size_t bytes) {
  if (!storage.host)
    fail(NNC_ERROR_ARGUMENT, text("'%s' stays on the GPU, so it cannot run in tiles", tensor.name));
  if (double needed = Tiled(tensor, excess).wholeBytes(); needed != static_cast<double>(bytes))
    fail(NNC_ERROR_ARGUMENT,
         text("for this picture, '%s' takes %.0f bytes, not %zu", tensor.name, needed, bytes));
}

} // namespace

void tiledShape(const nnc_variant &variant, const nnc_tensor &tensor, nnc_size picture,
                int64_t *shape) {
  Tiled tiled(tensor, excessOf(variant, picture));
  for (size_t axis = 0; int64_t &size : spanOf(shape, tensor.rank))
    size = tiled.wholeSize(axis++);
}

void runTiled(Context &context, nnc_size picture, std::span<const nnc_input> inputs,
              std::span<const nnc_output> outputs) {
  const Variant &variant = context.program->variant;
  const Storage &storage = context.storage;
  Steps excess = excessOf(context.program->summary, picture), stride = {INT64_MAX, INT64_MAX};
  context.requireIdle();
  require(inputs.size() == variant.inputs.size() && outputs.size() == variant.outputs.size(),
          "there must be an entry for each input and output");
  require(!outputs.empty(), "a program without outputs cannot run in tiles");
  for (size_t index = 0; index < inputs.size(); ++index)
    checkMemory(variant.inputs[index], storage.inputs[index], excess,
                inputs[index].data ? inputs[index].bytes : 0);
  for (size_t index = 0; const nnc_tensor &output : variant.outputs) {
    if (outputs[index].data)
      checkMemory(output, storage.outputs[index], excess, outputs[index].bytes);
    require(output.tile_axes, "an output of the program cannot run in tiles");
    for (int side = 0; auto [axis, step, begin, end] : std::span(output.tile_axes, 2)) {
      stride[side] = std::min<int64_t>(stride[side], (end - begin) / step);
      ++side;
    }
    ++index;
  }

  auto runTile = [&](Steps origin) {
    for (size_t index = 0; index < inputs.size(); ++index) {
      auto *whole = static_cast<const std::byte *>(inputs[index].data);
      std::byte *tile = storage.inputs[index].host.data();
      if (whole)
        Tiled(variant.inputs[index], excess)
            .forEachRun(origin, [&](size_t to, size_t from, size_t n) {
              std::memcpy(tile + to, whole + from, n);
            });
    }
    context.submit();
    context.wait();
    for (size_t index = 0; index < outputs.size(); ++index) {
      auto *whole = static_cast<std::byte *>(outputs[index].data);
      const std::byte *tile = storage.outputs[index].host.data();
      if (whole)
        Tiled(variant.outputs[index], excess)
            .forEachRun(origin, [&](size_t from, size_t to, size_t n) {
              std::memcpy(whole + to, tile + from, n);
            });
    }
  };
  // The last tile of each side moves back, to end with the picture.
  for (int64_t y = 0; y - stride[0] < excess[0]; y += stride[0])
    for (int64_t x = 0; x - stride[1] < excess[1]; x += stride[1])
      runTile({std::min(y, excess[0]), std::min(x, excess[1])});
}

} // namespace nnc::runtime
