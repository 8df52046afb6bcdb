// A narrow convolution of a row-major map, which it loads as vectors of pixels: planes.comp.
#include "passes/kernel/families/Geometry.h"

#include <numeric>

using namespace mlir;

namespace nnc::kernel {
namespace {

/// The threads that share their weights, and the pixels in a row of one thread.
constexpr int64_t kLanes = 32, kPixels = 4;
/// With more channels than this on both sides, tiles share their loads better.
constexpr int64_t kMostChannels = 8;

class PlanesPlanner : public Planner {
public:
  PlanesPlanner(const Contraction &conv, const Profile &profile)
      : conv(conv), profile(profile), loadWidth(std::gcd(kPixels, conv.in[0])) {}

  std::vector<Choice> candidates() const override {
    std::vector<Choice> choices;
    for (int64_t rows : {1, 2, 4})
      for (int64_t slices : {1, 2, 4}) {
        Choice choice{"conv.planes", {{"rows", rows}, {"slices", slices}}};
        choice.preferred = profile.preferTiles;
        if (rows <= conv.out[1] && ceilDiv(conv.outputs, 4) % slices == 0 && rows * slices <= 4 &&
            work(choice).codeLength <= kLongestCode)
          choices.push_back(choice);
      }
    return choices;
  }

  Work work(const Choice &choice) const override {
    constexpr int64_t kThreads = 128;
    int64_t rows = choice["rows"], slices = choice["slices"], sums = 4 * kPixels * rows * slices;
    int64_t tiles = conv.pixels() / (conv.out[0] * conv.out[1]) * ceilDiv(conv.out[1], rows) *
                    ceilDiv(conv.out[0], kPixels);
    int64_t layers = ceilDiv(conv.outputs, 4 * slices), steps = conv.inputs * conv.size[2];
    int64_t taps = conv.size[0] * conv.size[1], reach = conv.reach(0, kPixels);
    int64_t lines = conv.reach(1, rows);
    int64_t loads = lines * ceilDiv(reach + loadWidth - 1, loadWidth), weights = taps * slices;
    int64_t unpacking = (elementTypeOf(conv.input()).isF16() ? lines * reach : 0) +
                        (elementTypeOf(conv.weights()).isF16() ? 4 * weights : 0);
    int64_t step =
        taps * sums * std::min<int64_t>(conv.outputs, 4) / 4 + 5 * loads + 2 * weights + unpacking;
    int64_t ending = 80 + 5 * sums;

    // Neighbouring threads lie a tile apart, and the cache passes all that is between them.
    double spacing = bytesPerElement(conv.input()) * real(kPixels * conv.stride[0]);
    // A store of one slice costs a sector, as its neighbours belong to other instructions.
    double written = conv.hasRowMajorResult() ? real(sums * conv.rowMajorResultBits()) / 8
                                              : real(kSectorBytes * sums / 4);
    return {.workgroups = ceilDiv(conv.groups * layers * roundUp(tiles, kLanes), kThreads),
            .threads = kThreads,
            .fetchedBytes = kThreads * (spacing * real(steps * lines) /
                                            real(std::min(layers, kThreads / kLanes)) +
                                        written),
            .localBytes =
                kThreads * (real(steps) * (spacing * real(loads) + real(8 * weights)) + written),
            .registers = 32 + sums + lines * reach,
            .instructions = real(steps * step + ending),
            .codeLength = real(step + ending),
            .roundTrips = real(steps + 1)};
  }

  Launch launch(const Choice &choice) const override {
    auto byPixels = [](Hook::Kind kind, StringRef name, Value map, int64_t width) {
      return planeHook(kind, name, map, Index::parameter("slice", shapeOf(map)[1]), width);
    };
    Launch launch{.shader = "planes.comp",
                  .hooks = {byPixels(Hook::Kind::Load, "loadInput", conv.input(), loadWidth),
                            conv.weightsHook(4, 1),
                            conv.hasRowMajorResult() ? byPixels(Hook::Kind::Store, "storeOutput",
                                                                conv.op->getResult(0), kPixels)
                                                     : conv.outputHook(4)},
                  .layouts = {conv.weightsLayout(4 * choice["slices"], 1)}};
    conv.define(launch);
    launch.define("LOAD_WIDTH", loadWidth);
    launch.define("STORES_PIXELS", conv.hasRowMajorResult());
    return launch;
  }

private:
  Contraction conv;
  const Profile &profile;
  int64_t loadWidth;
};

} // namespace

std::unique_ptr<Planner> planPlanes(const Problem &problem, const Profile &profile) {
  auto conv = problem.stages.size() == 1 ? Contraction::of(problem.stages[0]) : std::nullopt;
  if (!conv || !conv->hasRowMajorInput() || !conv->isFloat() || conv->isDepthwise() ||
      std::min(conv->inputs, conv->outputs) > kMostChannels)
    return nullptr;
  return std::make_unique<PlanesPlanner>(*conv, profile);
}

} // namespace nnc::kernel
