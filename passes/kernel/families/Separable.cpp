// Pools with large windows and no strides over row-major maps: separable.comp.
#include "passes/kernel/families/Geometry.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

class SeparablePlanner : public Planner {
public:
  explicit SeparablePlanner(const ChannelWindow &window)
      : window(window), input(window.op->getOperand(0)) {}

  std::vector<Choice> candidates() const override {
    std::vector<Choice> choices;
    for (int64_t width : {40, 20})
      for (auto [depth, bands] : {std::pair(4, 4), {4, 2}, {8, 2}})
        choices.push_back({"pool.separable",
                           {{"width", balanced(ceilDiv(window.out[0], 4), width)},
                            {"depth", depth},
                            {"bands", bands}}});
    return choices;
  }

  Work work(const Choice &choice) const override {
    int64_t width = choice["width"], depth = choice["depth"], height = choice["bands"] * depth;
    // As LEAD and SPAN in the shader.
    int64_t lead = (4 - window.pad[0] % 4) % 4, span = ceilDiv(lead + window.reach(0, 4), 4);
    int64_t columns = width + span - 1, threads = roundUp(columns * choice["bands"], 32);
    int64_t loads = window.reach(1, depth), turns = ceilDiv(height * width, threads);
    int64_t perColumn = 60 + 20 * loads, perRow = 30 + 3 * window.reach(0, 4);
    return {.workgroups = window.batch * window.channels * window.out[2] *
                          ceilDiv(window.out[1], height) * ceilDiv(window.out[0], 4 * width),
            .threads = threads,
            .sharedBytes = 16 * height * columns,
            .fetchedBytes = 4 * bytesPerElement(input) *
                            real(columns * window.reach(1, height) + width * height),
            .localBytes = real(16 * threads * (loads + depth + turns * (span + 1))),
            .registers = 24 + std::max(4 * loads, 8 * span),
            .instructions = real(perColumn + turns * perRow),
            .codeLength = real(perColumn + perRow),
            .barriers = 1};
  }

  Launch launch(const Choice &) const override {
    Launch launch{"separable.comp"};
    window.defineConstants(launch);
    launch.define("CHANNELS", window.channels);
    Index channel = Index::parameter("slice", window.channels);
    launch.hooks = {
        planeHook(Hook::Kind::Load, "loadInput", input, channel, 4),
        planeHook(Hook::Kind::Store, "storeOutput", window.op->getResult(0), channel, 4)};
    return launch;
  }

private:
  ChannelWindow window;
  Value input;
};

} // namespace

std::unique_ptr<Planner> planSeparable(const Problem &problem, const Profile &) {
  auto window = problem.stages.size() == 1 ? ChannelWindow::of(problem.stages[0]) : std::nullopt;
  return window && window->isSeparable() ? std::make_unique<SeparablePlanner>(*window) : nullptr;
}

} // namespace nnc::kernel
