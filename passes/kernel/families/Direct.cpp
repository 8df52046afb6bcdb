// Direct convolution on scalar units: direct.comp.
#include "passes/kernel/families/Geometry.h"
#include "passes/kernel/families/Glsl.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

/// The threads that share a slice of the sum: a grid of 8 x 4 pixels, or 32 in a row.
constexpr int64_t kLanes = 32, kGridWidth = 8, kGridHeight = 4;
/// How many input slices of weights the `shared` variant stages at once.
constexpr int64_t kStagedSlices = 8;

class DirectPlanner : public Planner {
public:
  DirectPlanner(const Contraction &conv, const Profile &profile) : conv(conv), profile(profile) {}

  std::vector<Choice> candidates() const override {
    bool pointwise = conv.isPointwise(), precise = threadRatio() >= profile.preciseRatio;
    bool staged = profile.stageWeights && !pointwise;
    if (profile.stageWeights)
      precise = true;

    std::vector<Choice> choices;
    auto add = [&](StringRef variant, bool preferred, bool linear, bool stage, int64_t pixels,
                   int64_t slices, int64_t split) {
      choices.push_back({.name = conv.name(variant),
                         .settings = {{"linear", linear},
                                      {"pixels", pixels},
                                      {"slices", slices},
                                      {"split", split},
                                      {"staged", stage}},
                         .preferred = preferred && (variant == "column" || !conv.suitsColumns())});
    };
    for (int64_t slices = widest(); slices >= 1; slices /= 2) {
      add("shared", staged, false, true, 1, slices, 1);
      for (int64_t split = 1; split <= 16 && split <= ceilDiv(conv.inputs, 4); split *= 2) {
        for (int64_t pixels : {2, 1, 4}) {
          add(pointwise ? "1x1" : "generic", !staged && !precise, false, false, pixels, slices,
              split);
          add(pointwise ? "precise_1x1" : "precise", !staged && precise, true, false, pixels,
              slices, split);
        }
        // Columns run best with their sum in about four shares, even on a large map.
        for (int64_t pixels : {8, 7, 4, 2})
          if (conv.suitsColumns() && (pixels != 7 || conv.out[1] % 7 == 0))
            add("column", 2 * split > std::min<int64_t>(ceilDiv(conv.inputs, 4), 4), true, false,
                pixels, slices, split);
      }
    }
    return choices;
  }

  Work work(const Choice &choice) const override {
    int64_t pixels = choice["pixels"], slices = choice["slices"], split = choice["split"];
    double steps = real(conv.taps() * ceilDiv(ceilDiv(conv.inputs, 4), split));
    double inputBytes = 4 * bytesPerElement(conv.input()) * real(pixels * kLanes);
    double weightBytes = 16 * bytesPerElement(conv.weights()) * real(slices);
    double step = real(16 * pixels * slices + 6 * pixels + 8 * slices + 4);
    // Neighbouring taps find most of their input in the compute unit's cache.
    double reuse = std::sqrt(real(conv.taps()));
    int64_t loads = pixels;
    if (isColumn(choice)) {
      // A step is then a column of the window.
      double height = real(conv.size[1]);
      loads = conv.reach(1, pixels);
      steps /= height;
      inputBytes *= real(loads) / real(pixels);
      weightBytes *= height;
      step = height * real(16 * pixels * slices + 8 * slices) + real(6 * loads + 4);
    }
    double ending = real(pixels * slices * (20 + 4 * split) + 60);
    int64_t sharedVectors =
        choice["staged"] ? kStagedSlices * slices * 4 : (split > 1 ? split * kLanes * slices : 0);
    return {.workgroups = isColumn(choice) ? columnWorkgroups(pixels, slices)
                                           : workgroups(choice["linear"], pixels, slices),
            .threads = kLanes * split,
            .sharedBytes = sharedVectors * 16,
            .fetchedBytes = steps * real(split) * (inputBytes / reuse + weightBytes),
            .localBytes = steps * real(split) * (inputBytes + 16 * weightBytes),
            .registers = 4 * pixels * slices + 4 * (pixels + loads) + 16 * slices + 16,
            .instructions = steps * step + ending,
            .codeLength = step + ending,
            .roundTrips = steps / 2 + 1,
            .barriers = real(split > 1 ? 2 * pixels : 0)};
  }

  Launch launch(const Choice &choice) const override {
    Launch launch{.shader = "direct.comp",
                  .hooks = {conv.inputHook(4), conv.weightsHook(4, 4), conv.outputHook(4)},
                  .layouts = {conv.weightsLayout(4 * choice["slices"], 4)}};
    conv.define(launch);
    launch.define("VECTOR", glslVector(computeType(elementTypeOf(conv.input()))));
    launch.define("COLUMN", isColumn(choice));
    launch.define("STAGED_SLICES", kStagedSlices);
    return launch;
  }

  double threadRatio() const override {
    return real(workgroups(false, 2, widest())) / real(workgroups(true, 2, widest()));
  }

private:
  /// The most output slices that one thread computes.
  int64_t widest() const {
    int64_t outputSlices = ceilDiv(conv.outputs, 4);
    return outputSlices % 4 == 0 ? 4 : outputSlices % 2 == 0 ? 2 : 1;
  }

  bool isColumn(const Choice &choice) const { return choice.name == conv.name("column"); }
  int64_t layers(int64_t slices) const { return conv.groups * ceilDiv(conv.outputs, 4 * slices); }

  int64_t columnWorkgroups(int64_t pixels, int64_t slices) const {
    int64_t columns = conv.pixels() / conv.out[1] * ceilDiv(conv.out[1], pixels);
    return ceilDiv(columns * layers(slices), kLanes);
  }

  int64_t workgroups(bool linear, int64_t pixels, int64_t slices) const {
    if (linear)
      return ceilDiv(ceilDiv(conv.pixels(), pixels) * layers(slices), kLanes);
    return ceilDiv(conv.out[0], kGridWidth) * ceilDiv(conv.out[1], kGridHeight * pixels) *
           conv.out[2] * conv.batch * layers(slices);
  }

  Contraction conv;
  const Profile &profile;
};

} // namespace

std::unique_ptr<Planner> planDirect(const Problem &problem, const Profile &profile) {
  auto conv = problem.stages.size() == 1 ? Contraction::of(problem.stages[0]) : std::nullopt;
  if (!conv || conv->isDepthwise())
    return nullptr;
  return std::make_unique<DirectPlanner>(*conv, profile);
}

} // namespace nnc::kernel
