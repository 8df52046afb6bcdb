// Pools and depthwise convolutions: window.comp, which goes tap by tap, and window_lines.comp,
// which goes line by line.
#include "dialects/kernel/Layout.h"
#include "passes/kernel/families/Geometry.h"

#include <numeric>

using namespace mlir;

namespace nnc::kernel {
namespace {

/// A thread's work in window_lines.comp, which explains the settings.
struct Lines {
  Lines(const ChannelWindow &window, const Choice &choice)
      : planar(choice["planar"] != 0), unrolled(choice["unrolled"] != 0), along(choice["along"]),
        across(choice["across"]), axis(planar ? 0 : 1), lanes(planar ? 1 : 4),
        reach(window.reach(axis, along)), count(window.reach(1 - axis, across)),
        loadWidth(planar ? std::gcd(std::gcd(4, window.in[0]), along * window.stride[0]) : 1) {}

  bool planar, unrolled;
  int64_t along, across;
  /// The axis of a line, and the channels in each of its elements.
  int axis;
  int64_t lanes;
  /// The elements of a line, the lines in each layer of the window, and the elements of a load.
  int64_t reach, count, loadWidth;
};

class WindowPlanner : public Planner {
public:
  explicit WindowPlanner(const ChannelWindow &window)
      : window(window), input(window.op->getOperand(0)) {}

  std::vector<Choice> candidates() const override {
    std::string name = window.hasWeights() ? "depthwise.window" : "pool.window";
    std::vector<Choice> choices;
    for (int64_t rows : {1, 2, 4})
      for (int64_t threads : {128, 64, 256})
        if (rows == 1 || (rows <= window.out[1] && window.taps() <= kMostUnrolledTaps))
          choices.push_back({name, {{"rows", rows}, {"threads", threads}}});
    // Going tap by tap is best for small windows over blocks of channels.
    if (volume(window.dilation) != 1 || (!window.isRowMajor() && window.taps() <= 9))
      return choices;
    // Four channels of one pixel are not whole words of a row-major result.
    for (Choice &choice : choices)
      choice.preferred = !window.isRowMajor() || !elementTypeOf(window.op->getResult(0)).isF16();
    for (int64_t along : {1, 2, 4, 7, 8})
      for (int64_t across : {1, 2, 4, 7, 8})
        for (int64_t unrolled : {1, 0}) {
          Choice choice{name,
                        {{"planar", window.isRowMajor()},
                         {"along", along},
                         {"across", across},
                         {"unrolled", unrolled},
                         {"threads", 128}}};
          Lines lines(window, choice);
          choice.preferred = isPromising(lines);
          if (isSensible(lines) && work(choice).codeLength <= kLongestCode)
            choices.push_back(choice);
        }
    for (Choice &choice : choices)
      choice.preferred &= !window.isSeparable();
    return choices;
  }

  Work work(const Choice &choice) const override {
    return choice["rows"] ? workByTaps(choice["rows"], choice["threads"])
                          : workByLines(Lines(window, choice), choice["threads"]);
  }

  Launch launch(const Choice &choice) const override {
    Launch launch{choice["rows"] ? "window.comp" : "window_lines.comp"};
    if (choice["planar"]) {
      definePlanes(launch, Lines(window, choice));
      return launch;
    }
    window.define(launch);
    launch.define("ADJACENT_SLICES", adjacentSlices());
    launch.hooks.push_back({Hook::Kind::Load, "loadInput", "int slice, ivec4 at", input,
                            makeLanes(4, [&](int64_t lane) {
                              Index channel = Index::parameter("slice", window.slices()) * 4 + lane;
                              return elementAt(input, channel / multiplier());
                            })});
    return launch;
  }

private:
  /// As in include/window.glsl.
  static constexpr int64_t kMostUnrolledTaps = 49;

  int64_t multiplier() const { return window.channels / shapeOf(input)[1]; }

  /// Two slices of fp16 can share a block of the layout, so neighbouring threads take them.
  int64_t adjacentSlices() const {
    return elementTypeOf(input).isF16() && window.slices() > 1 ? 2 : 1;
  }

  bool isSensible(const Lines &lines) const {
    int other = 1 - lines.axis;
    // Seven suits only the maps that it divides, and no vector along x.
    auto suits = [&](int axis, int64_t count) {
      return count == 7 ? axis == 1 && window.out[axis] % 7 == 0 : count < 2 * window.out[axis];
    };
    // A thread that stored half a word would force the result into fp32.
    bool splitsWords = lines.planar && lines.along == 1 && window.out[0] % 2 == 0 &&
                       elementTypeOf(window.op->getResult(0)).isF16();
    return suits(lines.axis, lines.along) && suits(other, lines.across) && !splitsWords &&
           (lines.across == 1 || window.size[other] >= window.stride[other]) &&
           (lines.unrolled || window.size[other] * window.size[2] > 3) &&
           lines.lanes * (lines.along * lines.across + lines.reach) <= 160;
  }

  bool isPromising(const Lines &lines) const {
    // A loop over the lines of a plane waits for memory on each, and tall tiles cost occupancy.
    if (lines.planar)
      return lines.unrolled ? lines.across <= 4 : window.taps() > 4 * kMostUnrolledTaps;
    // Drivers start unrolled loads early, and many more vectors than this spill from registers.
    return window.taps() > 25 &&
           (!lines.unrolled || window.size[2] * lines.count * lines.reach <= 56);
  }

  Work workByTaps(int64_t rows, int64_t threads) const {
    int64_t items = window.batch * window.out[2] * ceilDiv(window.out[1], rows) * window.out[0] *
                    roundUp(window.slices(), adjacentSlices());
    int64_t loads =
        std::min(window.reach(1, rows), rows * window.size[1]) * window.size[0] * window.size[2];
    bool isLoop = window.taps() > kMostUnrolledTaps;
    double vectorBytes = 4 * bytesPerElement(input);
    // A row-major input takes a load for each channel, each of which occupies the cache.
    double loadBytes =
        window.isRowMajor() ? std::max(16.0, vectorBytes * real(window.stride[0])) : vectorBytes;
    double instructions = real(60 + (window.isRowMajor() ? 24 : 12) * loads +
                               window.taps() * (4 * rows + (isLoop ? 25 : 5)) + 20 * rows);
    return {.workgroups = ceilDiv(items, threads),
            .threads = threads,
            .fetchedBytes = vectorBytes * real(threads * (ceilDiv(loads, window.size[0]) + rows)),
            .localBytes = loadBytes * real(threads * (loads + window.taps())),
            .registers = std::min<int64_t>(24 + 4 * rows + (isLoop ? 8 : 2 * loads), 255),
            .instructions = instructions,
            .codeLength = isLoop ? 150 : instructions,
            .roundTrips = real(isLoop ? loads : ceilDiv(loads + 1, 16))};
  }

  Work workByLines(const Lines &lines, int64_t threads) const {
    Extent tile = {lines.across, lines.across, 1};
    tile[lines.axis] = lines.along;
    int64_t items = window.batch * window.out[2] * ceilDiv(window.out[1], tile[1]) *
                    ceilDiv(window.out[0], tile[0]) *
                    (lines.planar ? window.channels : roundUp(window.slices(), adjacentSlices()));
    int64_t layers = window.size[2], size = window.size[lines.axis];
    int64_t crossings = window.size[1 - lines.axis], results = lines.lanes * volume(tile);
    int64_t loads = ceilDiv(lines.reach + lines.loadWidth - 1, lines.loadWidth);
    int64_t values = lines.lanes * lines.reach;

    // Instructions to load a line, and to add it to one row of the tile.
    int64_t perLine = 4 + 3 * loads + values * (elementTypeOf(input).isF16() ? 2 : 1);
    int64_t perRow = lines.lanes * lines.along, weightLoads = 0, weightRegisters = 0;
    if (window.hasWeights()) {
      weightLoads = lines.planar ? ceilDiv(size, 4) : size;
      weightRegisters = lines.unrolled ? lines.lanes * size * std::min(lines.across, crossings) : 8;
      perRow = perRow * size + (lines.unrolled ? 0 : 4 + 2 * weightLoads);
    } else {
      perLine += 2 * values + perRow;
    }
    // Rows of a pool that all overlap take most of their lines jointly.
    int64_t lastStart = lines.count - crossings, additions = lines.across * crossings;
    if (!window.hasWeights() && lines.across > 2 && lastStart < crossings)
      additions = lines.across * lastStart / 2 + crossings + lines.across;
    int64_t perLayer = lines.count * perLine + additions * perRow;
    int64_t fixed = 60 + 4 * results + 10 * ceilDiv(results, 4);

    // Neighbouring threads lie a tile apart, and the cache passes all that is between them.
    double element = bytesPerElement(input) * real(lines.lanes);
    double spacing = std::clamp(element * real(tile[0] * window.stride[0]), 4., 128.);
    int64_t weightReads = weightLoads * crossings * (lines.unrolled ? 1 : lines.across);
    int64_t fetched = layers * window.reach(1, tile[1]) * tile[0] * window.stride[0] + volume(tile);
    int64_t waits = lines.unrolled ? ceilDiv(lines.count * values, 64) : lines.count;
    return {.workgroups = ceilDiv(items, threads),
            .threads = threads,
            .fetchedBytes = element * real(threads * fetched),
            .localBytes = real(threads) *
                          (spacing * real(layers * lines.count * loads + ceilDiv(results, 4)) +
                           real(8 * layers * weightReads)),
            .registers = 16 + results + values + weightRegisters,
            .instructions = real(fixed + layers * perLayer),
            .codeLength = real(
                fixed + (lines.unrolled ? layers * perLayer : perLine + lines.across * perRow)),
            .roundTrips = real(layers * waits)};
  }

  void definePlanes(Launch &launch, const Lines &lines) const {
    window.defineConstants(launch);
    int64_t storeWidth = std::min<int64_t>(lines.along, 4);
    launch.define("CHANNELS", window.channels);
    launch.define("LOAD_WIDTH", lines.loadWidth);
    launch.define("STORE_WIDTH", storeWidth);
    Index channel = Index::parameter("slice", window.channels);
    launch.hooks = {
        planeHook(Hook::Kind::Load, "loadInput", input, channel / multiplier(), lines.loadWidth),
        planeHook(Hook::Kind::Store, "storeOutput", window.op->getResult(0), channel, storeWidth)};
    if (!window.hasWeights())
      return;

    Value weights = window.op->getOperand(1);
    int64_t size = window.size[0];
    launch.hooks.push_back(
        {Hook::Kind::Load, "loadWindowWeights", "int slice, int line, int vector", weights,
         makeLanes(4, [&](int64_t lane) {
           Element element{{channel, 0}};
           element.indices.append(unflatten(Index::parameter("line", window.taps() / size),
                                            shapeOf(weights).drop_front(2).drop_back()));
           element.indices.push_back(Index::parameter("vector", ceilDiv(size, 4)) * 4 + lane);
           return element;
         })});
    RankedTensorType type = tensorType(weights);
    launch.layouts.emplace_back(
        weights, cast<LayoutAttr>(Layout::blocked(type, type.getRank() - 1, 4).getEncoding()));
  }

  ChannelWindow window;
  Value input;
};

} // namespace

std::unique_ptr<Planner> planWindow(const Problem &problem, const Profile &) {
  auto window = problem.stages.size() == 1 ? ChannelWindow::of(problem.stages[0]) : std::nullopt;
  return window ? std::make_unique<WindowPlanner>(*window) : nullptr;
}

} // namespace nnc::kernel
