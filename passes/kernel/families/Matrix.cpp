// Implicit GEMM on matrix or scalar units, with an optional normalisation before it or window stage
// after it: matrix.comp.
#include "dialects/kernel/Remap.h"
#include "passes/kernel/CostModel.h"
#include "passes/kernel/families/Units.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

/// The channels that a thread stores at once.
constexpr int64_t kOutputLanes = 8;
/// On scalar units, the products of fragments in one turn of the innermost loop.
constexpr int64_t kMostUnrolled = 16;
/// The elements of a row that one thread can hold while it is normalised.
constexpr int64_t kMostHeld = 64;
constexpr int64_t kMostSubgroups = 16, kLargestBatch = 4;

/// The settings, which matrix.comp explains, and the sizes that follow from them.
struct Tile {
  int64_t fragmentsM, fragmentsN, subgroupsM, subgroupsN, split, depth, batch;
  int64_t stream, patch, width, height;

  int64_t rows = 0, columns = 0, threads = 0;
  int64_t rectWidth = 0, rectHeight = 0, pitch = 0, pixelTiles = 0, columnTiles = 0;
  int64_t chunks = 0, pieces = 0, innerTaps = 0, stagedRows = 0, planeWidth = 0, planeRows = 0;
  int64_t inputPieces = 0, weightPieces = 0, roundFragments = 0, sumPieces = 0, tailPieces = 0;
  int64_t headTeam = 0;

  int64_t steps() const { return depth * innerTaps; }
  int64_t scratchPieces() const { return std::max(inputPieces + weightPieces, sumPieces); }
};

constexpr std::pair<StringLiteral, int64_t Tile::*> kSettings[] = {
    {"fragments_m", &Tile::fragmentsM},
    {"fragments_n", &Tile::fragmentsN},
    {"subgroups_m", &Tile::subgroupsM},
    {"subgroups_n", &Tile::subgroupsN},
    {"split", &Tile::split},
    {"depth", &Tile::depth},
    {"batch", &Tile::batch},
    {"stream", &Tile::stream},
    {"patch", &Tile::patch},
    {"width", &Tile::width},
    {"height", &Tile::height}};

template <typename T>
void sortUnique(T &values) {
  llvm::sort(values);
  values.erase(llvm::unique(values), values.end());
}

class MatrixPlanner : public Planner {
public:
  MatrixPlanner(graph::NormalizeOp head, const Contraction &conv, std::optional<ChannelWindow> tail,
                const Profile &profile, Units units)
      : head(head), conv(conv), tail(tail), profile(profile), units(units) {}

  std::vector<Choice> candidates() const override {
    std::vector<Choice> choices;
    for (int64_t fragmentsM : {1, 2, 3, 4, 5})
      for (int64_t subgroupsM : {1, 2, 3, 4, 7, 8})
        for (Tile tile : pixelTilings(fragmentsM, subgroupsM))
          for (int64_t fragmentsN : {1, 2, 3, 4})
            for (int64_t subgroupsN : {1, 2, 3, 4}) {
              tile.fragmentsN = fragmentsN;
              tile.subgroupsN = subgroupsN;
              if (fragmentsN * subgroupsN < 2 * ceilDiv(conv.outputs, units.n) &&
                  (isRegular(tile) || fillsTheGpuOnce(tile)))
                addSums(tile, choices);
            }
    return choices;
  }

  Work work(const Choice &choice) const override { return work(tileOf(choice)); }

  Launch launch(const Choice &choice) const override {
    Tile tile = tileOf(choice);
    int64_t lanes = inputLanes(tile);
    Launch launch{"matrix.comp"};
    units.define(launch);
    conv.define(launch);
    for (auto [name, value] : std::initializer_list<std::pair<StringRef, int64_t>>{
             {"UNROLLED_STEPS", unrolledSteps(tile)},
             {"LANES", lanes},
             {"TAP_VECTORS", tapChannels(tile) / lanes},
             {"CHANNELS_INNER", conv.isMatMul()},
             {"RECT_WIDTH", tile.rectWidth},
             {"RECT_HEIGHT", tile.rectHeight},
             {"PITCH", tile.pitch},
             {"PIXEL_TILES", tile.pixelTiles},
             {"CHUNKS", tile.chunks},
             {"STAGED_ROWS", tile.stagedRows},
             {"PLANE_WIDTH", tile.planeWidth},
             {"PLANE_ROWS", tile.planeRows},
             {"INPUT_PIECES", tile.inputPieces},
             {"SCRATCH_PIECES", tile.scratchPieces()},
             {"ROUND_FRAGMENTS", tile.roundFragments},
             {"HEAD_TEAM", tile.headTeam},
             {"TAIL", tail.has_value()}})
      launch.define(name, value);

    Hook input = conv.inputHook(lanes), output = conv.outputHook(kOutputLanes);
    Hook weights = tile.stream ? conv.weightsHook(units.n, units.k) : conv.weightsHook(1, lanes);
    if (tile.stream) {
      weights.kind = Hook::Kind::Locate;
      weights.name = "locateWeights";
    }
    launch.layouts.push_back(conv.weightsLayout(units.n, conv.inputs > 4 ? units.k : 4));
    if (tail) {
      output.kind = Hook::Kind::Pass;
      output.name = "passOutput";
      output.target = tail->op->getOperand(0);
      tail->define(launch);
    }
    launch.hooks.insert(launch.hooks.end(), {units.operands(weights), output});
    if (head)
      defineHead(launch);
    else
      launch.hooks.push_back(units.operands(input));
    return launch;
  }

private:
  void defineHead(Launch &launch) const {
    graph::NormalizeOp normalize = head;
    launch.define("CENTRES", normalize.getKind() == graph::Normalization::Standard);
    launch.define("EPSILON_BITS", normalize.getEpsilon().bitcastToAPInt().getSExtValue());
    std::vector<Element> lanes = makeLanes(4, [&](int64_t lane) {
      Element element{
          unflatten(Index::parameter("row", conv.pixels()), shapeOf(normalize).drop_back())};
      element.indices.push_back(Index::parameter("slice", conv.inputs / 4) * 4 + lane);
      return element;
    });
    const char *parameters = "int row, int slice";
    launch.hooks.push_back({Hook::Kind::Load, "loadRow", parameters, normalize.getInput(), lanes});
    launch.hooks.push_back(
        {Hook::Kind::Pass, "passRow", parameters, normalize, lanes, false, conv.input()});
  }

  bool isPlanar() const { return !conv.isMatMul() && conv.in[2] == 1 && conv.out[2] == 1; }

  /// Whether fragments of the weights can be loaded straight from memory.
  bool canStreamWeights() const {
    return units.isMatrix && conv.hasConstantWeights() && elementTypeOf(conv.weights()).isF16() &&
           conv.inputs > 4 && (conv.groups == 1 || conv.isMatMul() || conv.outputs % units.n == 0);
  }

  /// A first layer's three channels fill half a piece, so each piece holds two taps.
  int64_t inputLanes(const Tile &tile) const {
    return conv.inputs <= 4 && !tile.patch ? 4 : units.piece;
  }

  int64_t unrolledSteps(const Tile &tile) const {
    int64_t steps = tile.steps();
    while (!units.isMatrix && steps > 1 &&
           (tile.steps() % steps != 0 || steps * tile.fragmentsM * tile.fragmentsN > kMostUnrolled))
      --steps;
    return steps;
  }

  /// The input channels of one tap, with their padding.
  int64_t tapChannels(const Tile &tile) const {
    return roundUp(conv.inputs, tile.stream || tile.patch ? units.k : inputLanes(tile));
  }

  /// The fragments along K that the chunks cover between them.
  int64_t outerSteps(const Tile &tile) const {
    return ceilDiv(tapChannels(tile) * (tile.patch ? 1 : conv.taps()), units.k);
  }

  int64_t pitchOf(int64_t rectWidth, bool patch) const {
    return patch && rectWidth % units.m != 0 ? planeSide(0, rectWidth) : rectWidth;
  }

  /// The side of one phase of the input that `count` pixels need.
  int64_t planeSide(int axis, int64_t count) const {
    return ceilDiv(conv.reach(axis, count), conv.stride[axis]);
  }

  /// How much of the convolution's output `count` final outputs need.
  int64_t rectSide(int axis, int64_t count) const {
    return tail ? std::min(tail->reach(axis, count), conv.out[axis]) : count;
  }

  /// The ways to give a workgroup's rows pixels: in a row, or as a rectangle.
  SmallVector<Tile> pixelTilings(int64_t fragmentsM, int64_t subgroupsM) const {
    int64_t rows = fragmentsM * subgroupsM * units.m;
    Tile tile = {};
    tile.fragmentsM = fragmentsM;
    tile.subgroupsM = subgroupsM;
    SmallVector<Tile> tiles;
    if (!tail && (rows == units.m || rows < 2 * conv.pixels()))
      tiles.push_back(tile);

    // A patch pays where neighbouring pixels share input.
    bool canPatch = isPlanar() && conv.taps() > volume(conv.stride);
    if (!tail && !canPatch)
      return tiles;
    tile.patch = canPatch;
    const Extent &out = tail ? tail->out : conv.out;
    SmallVector<int64_t> widths;
    for (int64_t width : {7, 8, 14, 16, 19, 30, 32})
      widths.push_back(width % units.m == 0 && width <= out[0] ? width : balanced(out[0], width));
    sortUnique(widths);
    for (int64_t width : widths) {
      int64_t rectWidth = rectSide(0, width), pitch = pitchOf(rectWidth, tile.patch);
      auto used = [&](int64_t height) { return (rectSide(1, height) - 1) * pitch + rectWidth; };
      int64_t height = 0;
      while (height < out[1] && used(height + 1) <= rows)
        ++height;
      if (height == 0)
        continue;
      tile.width = width;
      tile.height = balanced(out[1], height);
      if (rows == units.m || 3 * used(tile.height) > 2 * rows)
        tiles.push_back(tile);
    }
    return tiles;
  }

  bool isRegular(const Tile &tile) const {
    int64_t rows = tile.fragmentsM * tile.subgroupsM * units.m;
    return llvm::isPowerOf2_64(tile.fragmentsM * tile.fragmentsN * tile.subgroupsN) &&
           (tile.width || llvm::isPowerOf2_64(tile.subgroupsM) ||
            ceilDiv(conv.pixels(), rows) <= 8);
  }

  /// An odd tile is worth a look if it gives nearly every compute unit one workgroup.
  bool fillsTheGpuOnce(Tile tile) const {
    int64_t rows = tile.fragmentsM * tile.subgroupsM * units.m;
    int64_t columns = tile.fragmentsN * tile.subgroupsN * units.n;
    int64_t workgroups =
        conv.groups * ceilDiv(conv.pixels(), rows) * ceilDiv(conv.outputs, columns);
    return !tile.width && std::max(rows, columns) <= 4 * std::min(rows, columns) &&
           workgroups <= profile.computeUnits && 3 * workgroups > 2 * profile.computeUnits;
  }

  /// Adds the ways to divide the sum over K.
  void addSums(Tile tile, std::vector<Choice> &choices) const {
    int64_t subgroups = tile.subgroupsM * tile.subgroupsN;
    for (tile.split = 1; subgroups * tile.split <= kMostSubgroups; tile.split *= 2) {
      for (bool stream : {false, true}) {
        tile.stream = stream;
        int64_t steps = ceilDiv(outerSteps(tile), tile.split);
        if ((stream && !canStreamWeights()) || tile.split > outerSteps(tile))
          continue;
        SmallVector<int64_t> depths;
        for (int64_t depth : {1, 2, 4, units.isMatrix ? 9 : 8, 16})
          depths.push_back(balanced(steps, depth));
        sortUnique(depths);
        for (int64_t depth : depths) {
          tile.depth = depth;
          for (tile.batch = 1; tile.batch <= kLargestBatch; ++tile.batch)
            if (ceilDiv(steps, depth) % tile.batch == 0)
              add(derive(tile), choices);
        }
      }
    }
  }

  void add(const Tile &tile, std::vector<Choice> &choices) const {
    if (head && (tile.chunks * tile.pieces * units.piece != conv.inputs ||
                 conv.inputs > kMostHeld * tile.headTeam))
      return;
    // Dividing the sum, and fetching in batches, only pay while there are too few subgroups to hide
    // the wait for memory.
    Work needs = work(tile);
    int64_t subgroups = needs.workgroups * tile.subgroupsM * tile.subgroupsN * tile.split;
    if (!fits(needs, profile) || tile.steps() * tile.batch > 40 ||
        (tile.split * tile.batch > 1 && subgroups > 48 * profile.computeUnits))
      return;
    Choice choice{conv.name(units.isMatrix ? "matrix" : "tiled")};
    choice.preferred = units.suit(profile);
    if (head)
      choice.name += "_normalized";
    if (tail)
      choice.name += tail->hasWeights() ? "_depthwise" : "_pool";
    for (auto [name, field] : kSettings)
      choice.settings.emplace_back(name, tile.*field);
    choices.push_back(std::move(choice));
  }

  Tile tileOf(const Choice &choice) const {
    Tile tile = {};
    for (auto [name, field] : kSettings)
      tile.*field = choice[name];
    return derive(tile);
  }

  Tile derive(Tile tile) const {
    tile.rows = tile.fragmentsM * tile.subgroupsM * units.m;
    tile.columns = tile.fragmentsN * tile.subgroupsN * units.n;
    tile.threads = tile.subgroupsM * tile.subgroupsN * tile.split * units.threads;
    tile.columnTiles = ceilDiv(conv.outputs, tile.columns);
    tile.pixelTiles = ceilDiv(conv.pixels(), tile.rows);
    tile.stagedRows = tile.rows;
    int64_t readRows = tile.rows;
    if (tile.width) {
      const Extent &out = tail ? tail->out : conv.out;
      tile.rectWidth = rectSide(0, tile.width);
      tile.rectHeight = rectSide(1, tile.height);
      tile.pitch = pitchOf(tile.rectWidth, tile.patch);
      tile.pixelTiles = ceilDiv(out[0], tile.width) * ceilDiv(out[1], tile.height) * conv.batch;
    }
    if (tile.patch) {
      tile.stagedRows = conv.reach(0, tile.rectWidth) * conv.reach(1, tile.rectHeight);
      tile.planeWidth = planeSide(0, tile.rectWidth);
      // Neighbouring pixels go to different planes, which must start in different banks.
      tile.planeRows = roundUp(tile.planeWidth * planeSide(1, tile.rectHeight) + 4, 8) - 4;
      // Rows beyond the rectangle read on past the patch. Their results are never stored.
      int64_t last = tile.rows - 1;
      readRows = (volume(conv.stride) - 1) * tile.planeRows +
                 (planeSide(1, last / tile.pitch + 1) - 1) * tile.planeWidth +
                 planeSide(0, last % tile.pitch + 1);
    }
    tile.innerTaps = tile.patch ? conv.taps() : 1;
    tile.chunks = ceilDiv(outerSteps(tile), tile.depth * tile.split);
    tile.pieces = tile.depth * tile.split * units.k / units.piece;

    // An odd stride spreads the rows of a fragment over all banks.
    tile.inputPieces = std::max(tile.stagedRows, readRows) * (tile.pieces | 1);
    if (head) {
      int64_t rowPieces = conv.inputs / units.piece;
      tile.inputPieces = tile.rows * (rowPieces | 1);
      tile.headTeam = std::min<int64_t>(tile.threads / tile.rows, 16);
      while (tile.headTeam > 1 && rowPieces % tile.headTeam != 0)
        --tile.headTeam;
    }
    tile.weightPieces = tile.stream ? 0 : tile.columns * (tile.pieces * tile.innerTaps | 1);
    if (tail)
      tile.tailPieces =
          tile.rows * (tile.columns / units.piece | 1) + tail->taps() * tile.columns / 4;

    // The sums leave in rounds, each as large as fits.
    int64_t room = std::max(tile.inputPieces + tile.weightPieces,
                            profile.sharedMemoryBytes / kPieceBytes / 2 - tile.tailPieces);
    for (tile.roundFragments = tile.fragmentsM;; --tile.roundFragments) {
      tile.sumPieces =
          tile.split * tile.subgroupsM * tile.roundFragments * units.m * (tile.columns / 4 + 1);
      int64_t items = tile.roundFragments * tile.fragmentsN * units.m * units.n / kOutputLanes;
      if (tile.roundFragments == 1 ||
          (tile.fragmentsM % tile.roundFragments == 0 && tile.sumPieces <= room &&
           items <= 4 * tile.split * units.threads))
        return tile;
    }
  }

  Work work(const Tile &tile) const {
    auto real = [](int64_t count) { return static_cast<double>(count); };
    int64_t subgroups = tile.threads / units.threads;
    int64_t stagedInput = head ? 0 : tile.stagedRows * tile.pieces;
    int64_t held = head ? conv.inputs / tile.headTeam : 0;
    double headBytes =
        head ? real(tile.rows * conv.inputs) * bytesPerElement(head->getOperand(0)) : 0;
    int64_t chunkWeights = tile.columns * tile.pieces * tile.innerTaps;
    int64_t inputItems = ceilDiv(stagedInput, tile.threads);
    int64_t weightItems = tile.stream ? 0 : ceilDiv(chunkWeights, tile.threads);
    int64_t rounds = tile.fragmentsM / tile.roundFragments;
    int64_t outputItems = ceilDiv(tile.rows * tile.columns / kOutputLanes / rounds, tile.threads);
    int64_t tailItems =
        tail ? ceilDiv(tile.width * tile.height * tile.columns / 4, tile.threads) : 0;
    int64_t products = tile.fragmentsM * tile.fragmentsN;

    bool converts = units.isMatrix && !elementTypeOf(conv.input()).isF16();
    int64_t gather = (inputLanes(tile) < units.piece   ? 60
                      : tile.patch || conv.taps() == 1 ? 8
                                                       : 18) +
                     (converts ? 60 : 0);
    int64_t step = units.instructions(tile.fragmentsM, tile.fragmentsN) +
                   (tile.stream ? 4 * tile.fragmentsN : 0);
    int64_t staging = inputItems * gather + weightItems * 6;
    int64_t turns = tile.steps() / unrolledSteps(tile);
    int64_t chunk = staging + tile.steps() * step + (turns - 1) * (tile.patch ? 16 : 6);
    int64_t once = 60 + inputItems * 25 + products * 10 +
                   rounds * outputItems * (60 + 10 * tile.split) + 8 * held + 5 * tile.headTeam;
    int64_t window = tail ? 80 + 24 * tail->taps() : 0;
    // Weights that stream cost twice their size in cache cycles, as no load uses a whole line.
    int64_t fragmentPieces =
        subgroups * tile.steps() *
        units.loadedPieces(tile.fragmentsM, tile.fragmentsN * (tile.stream ? 2 : 1));
    int64_t stagedPieces = stagedInput + (tile.stream ? 0 : chunkWeights);
    // A strided gather uses half of each sector that it fetches.
    int64_t fetchedInput = stagedInput * (tile.patch ? 1 : std::min<int64_t>(conv.stride[0], 2));
    return {
        .workgroups = conv.groups * tile.pixelTiles * tile.columnTiles,
        .threads = tile.threads,
        .sharedBytes =
            (tile.scratchPieces() + tile.tailPieces) * kPieceBytes + (head ? 8 * tile.threads : 0),
        .matrixMultiplies = real(units.isMatrix ? tile.rows * tile.columns : 0) *
                            real(tile.chunks * tile.pieces * units.piece * tile.innerTaps),
        .fetchedBytes = headBytes + real(tile.chunks * (fetchedInput + chunkWeights) * kPieceBytes +
                                         tile.rows * tile.columns * 2),
        .localBytes =
            4 * headBytes + real(tile.chunks * (fragmentPieces + 2 * stagedPieces) * kPieceBytes +
                                 tile.rows * tile.columns * tile.split * 8),
        .registers = units.sumRegisters() * products + units.inputRegisters() * tile.fragmentsM +
                     units.weightRegisters() * tile.fragmentsN *
                         (tile.stream ? tile.batch * tile.steps() : 1) +
                     (4 * tile.batch + 1) * (inputItems + weightItems) + held + 24,
        .instructions = real(tile.chunks * chunk + once + tailItems * window),
        .codeLength =
            real(std::min(tile.chunks, 2 * tile.batch) * (staging + unrolledSteps(tile) * step) +
                 once + inputItems * gather + window),
        .roundTrips = real(tile.chunks / tile.batch + rounds - 1 + (held > 16)),
        .barriers = real(2 * tile.chunks + 2 * rounds)};
  }

  graph::NormalizeOp head;
  Contraction conv;
  std::optional<ChannelWindow> tail;
  const Profile &profile;
  Units units;
};

/// Whether `window` can work on the tile of `conv` while that is still in shared memory.
bool canFollow(const Contraction &conv, const ChannelWindow &window, const Units &units) {
  Value input = window.op->getOperand(0);
  return !conv.isMatMul() && conv.groups == 1 && window.channels == conv.outputs &&
         conv.in[2] == 1 && conv.out[2] == 1 && window.size[2] == 1 && window.out[2] == 1 &&
         window.taps() <= 49 && (!units.isMatrix || elementTypeOf(input).isF16()) &&
         llvm::none_of(opsBetween(conv.op->getResult(0), input), isView);
}

/// Whether `head` normalises just the rows that `conv` multiplies.
bool canLead(graph::NormalizeOp head, const Contraction &conv, const Units &units) {
  using enum graph::Normalization;
  auto movesElements = [](Operation *op) { return isView(op) && !isa<graph::ReshapeOp>(op); };
  return conv.isMatMul() && conv.groups == 1 && conv.inputs % units.piece == 0 &&
         llvm::is_contained({Standard, Rms}, head.getKind()) &&
         head.getAxes() == ArrayRef(tensorType(head).getRank() - 1) &&
         shapeOf(head).back() == conv.inputs &&
         llvm::none_of(opsBetween(head, conv.input()), movesElements);
}

std::unique_ptr<Planner> plan(ArrayRef<Operation *> stages, const Profile &profile,
                              bool onMatrixUnits) {
  if (stages.empty() || stages.size() > 2)
    return nullptr;
  auto head = dyn_cast<graph::NormalizeOp>(stages.front());
  stages = stages.drop_front(head && stages.size() == 2 ? 1 : 0);
  std::optional<Contraction> conv = Contraction::of(stages.front());
  if (!conv || !conv->isFloat() || conv->isDepthwise())
    return nullptr;
  Units units = Units::of(conv->op, profile);
  auto tail = stages.size() == 2 ? ChannelWindow::of(stages[1]) : std::nullopt;
  if (units.isMatrix != onMatrixUnits || (head && !canLead(head, *conv, units)) ||
      (stages.size() == 2 && (!tail || !canFollow(*conv, *tail, units))))
    return nullptr;
  return std::make_unique<MatrixPlanner>(head, *conv, tail, profile, units);
}

} // namespace

// Two families, since their cost factors differ.
std::unique_ptr<Planner> planMatrix(const Problem &problem, const Profile &profile) {
  return plan(problem.stages, profile, /*onMatrixUnits=*/true);
}

std::unique_ptr<Planner> planTiled(const Problem &problem, const Profile &profile) {
  return plan(problem.stages, profile, /*onMatrixUnits=*/false);
}

} // namespace nnc::kernel
