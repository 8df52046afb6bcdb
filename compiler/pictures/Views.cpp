#include "compiler/pictures/Views.h"

#include "compiler/pictures/Colours.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using nnc::graph::Scalar;

namespace nnc::pictures {
namespace {

/// Evenly spaced channels.
struct Run {
  int64_t start, step, count;
};

/// The channels among `given` that `wanted` copies, if nothing else happens to them.
std::optional<Run> runOf(const Placement &p, StringRef wanted, StringRef given) {
  if (p.srgb || !p.format->chroma.empty() || p.uprightSize != p.tensorSize)
    return std::nullopt;
  std::optional<std::vector<int64_t>> channels = copiedChannels(p, wanted, given);
  if (!channels)
    return std::nullopt;
  Run run = {channels->front(), channels->size() > 1 ? (*channels)[1] - channels->front() : 1, 0};
  for (int64_t channel : *channels)
    if (run.step == 0 || channel != run.start + run.count++ * run.step)
      return std::nullopt;
  return run;
}

/// The stored picture's pixels, flipped as the upright one needs, and a run of their samples.
Value flipped(graph::Builder &builder, const Placement &p, Value picture, Run run) {
  auto [y, x] = p.reversedSides();
  return builder.slice(picture, {y ? p.height - 1 : 0, x ? p.width - 1 : 0, run.start},
                       {y ? -1 : 1, x ? -1 : 1, run.step}, {p.height, p.width, run.count});
}

/// The picture's axes in the tensor's order.
Shape orderOf(const Placement &p) {
  int64_t y = p.quarterTurns % 2, x = 1 - y;
  return p.axes.channel > p.axes.x ? Shape{y, x, 2} : Shape{2, y, x};
}

/// x * times + plus, with one of each for each channel of the tensor `x`.
Value scaled(graph::Builder &builder, const Placement &p, Value x, ArrayRef<double> times,
             ArrayRef<double> plus, Type element) {
  auto perChannel = [&](ArrayRef<double> values) {
    if (llvm::all_equal(values))
      return builder.floats(values[0], {}, builder.rewriter.getF32Type());
    Shape shape(shapeOf(x).size(), 1);
    shape[p.axes.channel] = std::ssize(values);
    return builder.floats(values, shape, builder.rewriter.getF32Type());
  };
  return builder.map({x, perChannel(times), perChannel(plus)}, element,
                     [&](Scalar value, Scalar a, Scalar b) {
                       return isa<FloatType>(element) ? value * a + b : toByte(value * a + b);
                     });
}

double unitOf(const Placement &p) { return p.format->bits == 8 ? 255 : 1; }

} // namespace

Value viewAsTensor(graph::Builder &builder, const Placement &p, Value picture,
                   RankedTensorType type) {
  std::optional<Run> run = runOf(p, *p.mask, p.format->samples);
  if (!run || type.getNumElements() != p.width * p.height * run->count)
    return nullptr;
  Value samples = builder.transpose(flipped(builder, p, picture, *run), orderOf(p));
  return scaled(builder, p, builder.reshape(samples, type.getShape()),
                llvm::map_to_vector(p.scale, [&](double scale) { return scale / unitOf(p); }),
                p.bias, type.getElementType());
}

Value viewAsPicture(graph::Builder &builder, const Placement &p, Value tensor) {
  std::optional<Run> run = runOf(p, p.format->samples, *p.mask);
  if (!run || p.pitch != p.width)
    return nullptr;
  if (p.axes.batch >= 0)
    tensor = builder.sliceAxis(tensor, p.axes.batch, p.batch, 1);
  if (p.axes.channel >= 0)
    tensor =
        builder.sliceAxis(tensor, p.axes.channel, p.channel + run->start, run->count, run->step);
  std::vector<double> times, plus;
  for (int64_t channel = run->start; std::ssize(times) < run->count; channel += run->step) {
    times.push_back(unitOf(p) / p.scale[channel]);
    plus.push_back(-p.bias[channel] * times.back());
  }
  RankedTensorType type = p.pictureType(tensor.getContext());
  Value samples = scaled(builder, p, tensor, times, plus, type.getElementType());

  Shape order = orderOf(p);
  samples = builder.reshape(samples, applyPermutation(type.getShape(), order));
  return flipped(builder, p, builder.transpose(samples, invertPermutationVector(order)),
                 {0, 1, run->count});
}

} // namespace nnc::pictures
