// Convolutions, matrix products and pools in the one form that shaders see.
//
// Hooks place a pixel as `ivec4 at`: x, y, z and the batch item. A matrix product is a 1x1
// convolution whose pixels are the rows of its left side.
#pragma once

#include "passes/kernel/families/Family.h"

namespace nnc::kernel {

/// Along x, y and z.
using Extent = std::array<int64_t, 3>;

inline int64_t volume(const Extent &extent) { return extent[0] * extent[1] * extent[2]; }

/// A window that slides over a batch of maps.
struct Sliding {
  int64_t batch = 1;
  Extent in = {1, 1, 1}, out = {1, 1, 1};
  Extent size = {1, 1, 1}, stride = {1, 1, 1}, dilation = {1, 1, 1};
  Extent pad = {}, padEnd = {};

  int64_t taps() const { return volume(size); }
  int64_t pixels() const { return batch * volume(out); }
  /// How much input `count` neighbouring outputs cover.
  int64_t reach(int axis, int64_t count) const {
    return (count - 1) * stride[axis] + (size[axis] - 1) * dilation[axis] + 1;
  }
  /// Whether each output reads the input at its own place, and nothing else.
  bool isPointwise() const { return taps() == 1 && in == out && volume(stride) == 1; }

  /// Defines the constant `name`, a Sliding of include/sliding.glsl.
  void define(Launch &launch, llvm::StringRef name) const;
};

/// An element of an [N, C, ...] tensor at the parameter `at`, which ranges over the tensor.
Element elementAt(mlir::Value tensor, const Index &channel);

/// `name(slice, at)`: four channels of an [N, C, ...] tensor.
Hook sliceHook(Hook::Kind kind, llvm::StringRef name, mlir::Value tensor);

/// `name(slice, at)`: `width` pixels of one `channel`, where `at.x` counts such vectors.
Hook planeHook(Hook::Kind kind, llvm::StringRef name, mlir::Value tensor, const Index &channel,
               int64_t width);

/// `hook` for runs of `count` pixels along x, which `at.x` then counts. The lanes of a load come
/// pixel by pixel, and those of a store channel by channel.
Hook forRuns(Hook hook, int64_t count);

/// The tiles that a Winograd transform lays over its map, as the results of a window.
Sliding winogradTiling(mlir::Operation *transform);

/// A convolution or a matrix product.
struct Contraction : Sliding {
  mlir::Operation *op;
  int64_t groups = 1;
  /// Channels in each group.
  int64_t inputs = 1, outputs = 1;

  static std::optional<Contraction> of(mlir::Operation *op);

  bool isMatMul() const { return mlir::isa<graph::MatMulOp>(op); }
  bool isFloat() const { return mlir::isa<mlir::FloatType>(elementTypeOf(op->getOperand(0))); }
  bool isDepthwise() const { return !isMatMul() && isFloat() && inputs == 1 && groups > 1; }
  double multiplies() const;
  mlir::Value input() const { return op->getOperand(0); }
  mlir::Value weights() const { return op->getOperand(1); }
  /// Whether the weights are a constant, whose layout the kernel can choose.
  bool hasConstantWeights() const;
  bool hasRowMajorInput() const { return op->hasAttr(kRowMajorInputAttribute); }
  bool hasRowMajorResult() const { return op->hasAttr(kRowMajorResultAttribute); }
  /// Zero without such a result.
  int64_t rowMajorResultBits() const;
  bool suitsWinograd() const;
  /// With few outputs to share each load, the pixels of a column must share it instead.
  bool suitsColumns() const;
  /// A kernel's name for users, such as "conv.precise" or "matmul.precise".
  std::string name(llvm::StringRef variant) const;

  /// `loadInput(g, c, at)`: vector `c`, of `width` channels, of group `g`.
  Hook inputHook(int64_t width) const;
  /// `loadWeights(g, o, tap, c)`: for each of the `height` outputs of vector `o`, the `width`
  /// inputs of vector `c`.
  Hook weightsHook(int64_t height, int64_t width) const;
  /// `storeOutput(g, o, at)`: vector `o`, of `width` outputs. Fusion relies on `width` being a
  /// multiple of four.
  Hook outputHook(int64_t width) const;
  /// Weights in blocks of `height` outputs by `width` inputs, in the order that loops read them.
  std::pair<mlir::Value, LayoutAttr> weightsLayout(int64_t height, int64_t width) const;

  /// Defines CONV, GROUPS, INPUTS and OUTPUTS.
  void define(Launch &launch) const;

private:
  Element activation(mlir::Value tensor, int64_t channels, const Index &channel) const;
  Indices batchIndices(mlir::Value tensor) const;
};

/// A pool or a depthwise convolution: a window over each channel alone.
struct ChannelWindow : Sliding {
  mlir::Operation *op;
  int64_t channels = 1;

  static std::optional<ChannelWindow> of(mlir::Operation *op);

  bool hasWeights() const { return op->getNumOperands() > 1; }
  int64_t slices() const { return ceilDiv(channels, 4); }
  bool isRowMajor() const { return op->hasAttr(kVectorAxisAttribute); }
  /// Whether it is a pool that is best taken one axis at a time.
  bool isSeparable() const;

  /// Defines WINDOW, and what it computes.
  void defineConstants(Launch &launch) const;
  /// Adds what include/window.glsl needs, and `storeOutput(slice, at)`.
  void define(Launch &launch) const;
};

} // namespace nnc::kernel
