#include "passes/kernel/families/Geometry.h"

#include "dialects/kernel/Layout.h"
#include "dialects/kernel/Remap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace nnc::kernel {

/// The last of `values` is for x.
static Extent extentOf(ArrayRef<int64_t> values, int64_t missing = 1) {
  Extent extent = {missing, missing, missing};
  llvm::copy(llvm::reverse(values), extent.begin());
  return extent;
}

template <typename Op>
static Sliding slidingOf(Op op, ArrayRef<int64_t> window) {
  return {.batch = shapeOf(op.getInput())[0],
          .in = extentOf(shapeOf(op.getInput()).drop_front(2)),
          .out = extentOf(shapeOf(op.getResult()).drop_front(2)),
          .size = extentOf(window),
          .stride = extentOf(op.getStrides()),
          .dilation = extentOf(op.getDilations()),
          .pad = extentOf(op.getPads().take_front(window.size()), 0),
          .padEnd = extentOf(op.getPads().take_back(window.size()), 0)};
}

void Sliding::define(Launch &launch, StringRef name) const {
  std::string text = "Sliding(" + std::to_string(batch);
  for (const Extent &extent : {in, out, size, stride, dilation, pad, padEnd})
    text += llvm::formatv(", ivec3({0}, {1}, {2})", extent[0], extent[1], extent[2]);
  launch.define(name, text + ")");
  launch.define(name + "_TAPS", taps());
}

Element elementAt(Value tensor, const Index &channel) {
  ArrayRef<int64_t> shape = shapeOf(tensor);
  Element element{{Index::parameter("at.w", shape[0]), channel}};
  for (size_t axis = 2; axis < shape.size(); ++axis)
    element.indices.push_back(
        Index::parameter(std::string("at.") + "xyz"[shape.size() - 1 - axis], shape[axis]));
  return element;
}

/// The indices that the parameter `tap` stands for in convolution weights.
static Indices tapIndices(Value weights) {
  ArrayRef<int64_t> window = shapeOf(weights).drop_front(2);
  return unflatten(Index::parameter("tap", ShapedType::getNumElements(window)), window);
}

static Index laneOf(const char *vector, int64_t count, int64_t width, int64_t lane) {
  return Index::parameter(vector, ceilDiv(count, width)) * width + lane;
}

Hook sliceHook(Hook::Kind kind, StringRef name, Value tensor) {
  int64_t channels = shapeOf(tensor)[1];
  return {kind, name.str(), "int slice, ivec4 at", tensor, makeLanes(4, [&](int64_t lane) {
            Index channel = laneOf("slice", channels, 4, lane);
            Element element = elementAt(tensor, channel);
            element.require(channel, channels);
            return element;
          })};
}

Hook planeHook(Hook::Kind kind, StringRef name, Value tensor, const Index &channel, int64_t width) {
  int64_t pixels = shapeOf(tensor).back();
  return {kind, name.str(), "int slice, ivec4 at", tensor,
          makeLanes(width == 1 ? 1 : 4, [&](int64_t lane) {
            Element element = elementAt(tensor, channel);
            element.indices.back() =
                Index::parameter("at.x", ceilDiv(pixels, width)) * width + lane;
            element.require(lane, width);
            element.require(element.indices.back(), pixels);
            return element;
          })};
}

Hook forRuns(Hook hook, int64_t count) {
  if (count == 1)
    return hook;
  int64_t channels = std::ssize(hook.lanes);
  Index first = Index::parameter("at.x", shapeOf(hook.value).back() / count) * count;
  bool isLoad = hook.kind == Hook::Kind::Load;
  hook.lanes = makeLanes(count * channels, [&](int64_t lane) {
    Element element = hook.lanes[isLoad ? lane % channels : lane / count];
    element.indices.back() = first + (isLoad ? lane / channels : lane % count);
    return element;
  });
  return hook;
}

Sliding winogradTiling(Operation *transform) {
  auto input = dyn_cast<WinogradInputOp>(transform);
  ArrayRef<int64_t> map = shapeOf(transform->getOperand(0)),
                    tiles = shapeOf(transform->getResult(0));
  if (!input)
    std::swap(map, tiles);
  auto tile =
      static_cast<int64_t>(input ? input.getTile() : cast<WinogradOutputOp>(transform).getTile());
  Sliding tiling{.batch = map[0],
                 .in = extentOf(map.drop_front(2)),
                 .out = extentOf(tiles.drop_front(2)),
                 .stride = {tile, tile, 1}};
  if (input)
    tiling.pad = {static_cast<int64_t>(input.getLeft()), static_cast<int64_t>(input.getTop()), 0};
  return tiling;
}

std::optional<Contraction> Contraction::of(Operation *op) {
  if (auto conv = dyn_cast<graph::ConvOp>(op)) {
    ArrayRef<int64_t> weights = shapeOf(conv.getWeights());
    auto groups = static_cast<int64_t>(conv.getGroups());
    return Contraction{slidingOf(conv, weights.drop_front(2)), op, groups, weights[1],
                       weights[0] / groups};
  }
  auto matmul = dyn_cast<graph::MatMulOp>(op);
  if (!matmul)
    return std::nullopt;
  ArrayRef<int64_t> result = shapeOf(matmul.getResult());
  Contraction product{{}, op, 1, shapeOf(matmul.getLhs()).back(), result.back()};
  product.in[0] = product.out[0] = result.end()[-2];
  // Matrices that share one right side are a batch. Otherwise each is a group.
  bool shared = ShapedType::getNumElements(shapeOf(matmul.getRhs()).drop_back(2)) == 1;
  (shared ? product.batch : product.groups) = ShapedType::getNumElements(result.drop_back(2));
  return product;
}

double Contraction::multiplies() const {
  return real(pixels() * groups * outputs) * real(inputs * taps());
}

bool Contraction::hasConstantWeights() const {
  Value source = weights();
  if (auto group = dyn_cast<GroupOp>(op->getParentOp()); group && isa<BlockArgument>(source))
    source = group.getOperand(cast<BlockArgument>(source).getArgNumber());
  return isa_and_nonnull<graph::ConstantOp>(source.getDefiningOp());
}

int64_t Contraction::rowMajorResultBits() const {
  auto bits = op->getAttrOfType<IntegerAttr>(kRowMajorResultAttribute);
  return bits ? bits.getInt() : 0;
}

bool Contraction::suitsWinograd() const {
  return !isMatMul() && isFloat() && hasConstantWeights() && groups == 1 &&
         shapeOf(weights()).drop_front(2) == ArrayRef<int64_t>{3, 3} &&
         volume(stride) * volume(dilation) == 1;
}

bool Contraction::suitsColumns() const {
  // A small map has too few columns to keep a GPU busy.
  return outputs <= 8 && size[1] > 1 && size[1] <= 16 && stride[1] == 1 && dilation[1] == 1 &&
         out[1] >= 4 && groups * pixels() >= 1024;
}

std::string Contraction::name(StringRef variant) const {
  StringRef role = op->hasAttr(kWinogradAttribute) ? "winograd" : op->getName().stripDialect();
  return (role + "." + variant).str();
}

Indices Contraction::batchIndices(Value tensor) const {
  Index item = Index::parameter("g", groups) + Index::parameter("at.w", batch);
  return broadcastIndices(unflatten(item, shapeOf(op->getResult(0)).drop_back(2)),
                          shapeOf(tensor).drop_back(2));
}

Element Contraction::activation(Value tensor, int64_t channels, const Index &channel) const {
  Element element;
  if (isMatMul()) {
    element.indices = batchIndices(tensor);
    element.indices.append({Index::parameter("at.x", out[0]), channel});
  } else {
    element = elementAt(tensor, Index::parameter("g", groups) * channels + channel);
  }
  element.require(channel, channels);
  return element;
}

Hook Contraction::inputHook(int64_t width) const {
  return {Hook::Kind::Load, "loadInput", "int g, int c, ivec4 at", input(),
          makeLanes(width, [&](int64_t lane) {
            return activation(input(), inputs, laneOf("c", inputs, width, lane));
          })};
}

Hook Contraction::outputHook(int64_t width) const {
  assert(width % 4 == 0);
  return {Hook::Kind::Store, "storeOutput", "int g, int o, ivec4 at", op->getResult(0),
          makeLanes(width, [&](int64_t lane) {
            return activation(op->getResult(0), outputs, laneOf("o", outputs, width, lane));
          })};
}

Hook Contraction::weightsHook(int64_t height, int64_t width) const {
  auto element = [&](int64_t lane) {
    Index output = laneOf("o", outputs, height, lane / width);
    Index input = laneOf("c", inputs, width, lane % width);
    Element element;
    if (auto matmul = dyn_cast<graph::MatMulOp>(op)) {
      element.indices = batchIndices(weights());
      element.indices.append({input, output});
      if (matmul.getTransposeRhs())
        std::swap(element.indices.end()[-2], element.indices.back());
    } else {
      element.indices = {Index::parameter("g", groups) * outputs + output, input};
      element.indices.append(tapIndices(weights()));
    }
    element.require(output, outputs);
    element.require(input, inputs);
    return element;
  };
  return {Hook::Kind::Load, "loadWeights", "int g, int o, int tap, int c", weights(),
          makeLanes(height * width, element)};
}

std::pair<Value, LayoutAttr> Contraction::weightsLayout(int64_t height, int64_t width) const {
  int64_t rank = tensorType(weights()).getRank(), outputAxis = 0, inputAxis = 1;
  if (auto matmul = dyn_cast<graph::MatMulOp>(op)) {
    outputAxis = rank - (matmul.getTransposeRhs() ? 2 : 1);
    inputAxis = rank - (matmul.getTransposeRhs() ? 1 : 2);
  }
  Shape order(axesOf(tensorType(weights()))), blocks(rank, 1);
  llvm::erase(order, inputAxis);
  order.push_back(inputAxis);
  blocks[outputAxis] = height;
  blocks[inputAxis] = width;
  return {weights(), LayoutAttr::get(op->getContext(), order, blocks)};
}

void Contraction::define(Launch &launch) const {
  Sliding::define(launch, "CONV");
  launch.define("GROUPS", groups);
  launch.define("INPUTS", inputs);
  launch.define("OUTPUTS", outputs);
}

std::optional<ChannelWindow> ChannelWindow::of(Operation *op) {
  if (auto pool = dyn_cast<graph::PoolOp>(op))
    return ChannelWindow{slidingOf(pool, pool.getWindow()), op, shapeOf(pool.getResult())[1]};
  if (auto conv = Contraction::of(op); conv && conv->isDepthwise())
    return ChannelWindow{static_cast<Sliding &>(*conv), op, conv->groups * conv->outputs};
  return std::nullopt;
}

bool ChannelWindow::isSeparable() const {
  // A thread holds a whole column of a window, and more.
  auto suits = [](int64_t side) { return side >= 5 && side <= 40; };
  return !hasWeights() && isRowMajor() && volume(stride) * volume(dilation) == 1 &&
         suits(size[0]) && suits(size[1]) && size[2] == 1 && in[2] == out[2];
}

void ChannelWindow::defineConstants(Launch &launch) const {
  auto pool = dyn_cast<graph::PoolOp>(op);
  Sliding::define(launch, "WINDOW");
  launch.define("WINDOW_SLICES", slices());
  launch.define("WINDOW_WEIGHTED", hasWeights());
  launch.define("WINDOW_MAX", pool && pool.getKind() == graph::Combiner::Max);
  launch.define("WINDOW_MEAN", pool && pool.getKind() == graph::Combiner::Mean);
  launch.define("WINDOW_COUNTS_PADS", pool && pool.getCountPads());
}

void ChannelWindow::define(Launch &launch) const {
  defineConstants(launch);
  launch.hooks.push_back(sliceHook(Hook::Kind::Store, "storeOutput", op->getResult(0)));
  if (!hasWeights())
    return;

  Value weights = op->getOperand(1);
  launch.hooks.push_back({Hook::Kind::Load, "loadWindowWeights", "int slice, int tap", weights,
                          makeLanes(4, [&](int64_t lane) {
                            Index channel = laneOf("slice", channels, 4, lane);
                            Element element{{channel, 0}};
                            element.indices.append(tapIndices(weights));
                            element.require(channel, channels);
                            return element;
                          })});
  Shape order(axesOf(tensorType(weights))), blocks(order.size(), 1);
  blocks[0] = 4;
  launch.layouts.emplace_back(weights, LayoutAttr::get(op->getContext(), order, blocks));
}

} // namespace nnc::kernel
