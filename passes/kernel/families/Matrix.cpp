// Implicit GEMM on matrix or scalar units, with an optional normalisation before it or window stage
// after it: matrix.comp.
#include "dialects/kernel/Remap.h"
#include "passes/kernel/CostModel.h"
#include "passes/kernel/families/MatrixTiles.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

using Tile = MatrixTile;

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

class MatrixPlanner : public Planner, MatrixTiler {
public:
  explicit MatrixPlanner(const MatrixTiler &tiler) : MatrixTiler(tiler) {}

  std::vector<Choice> candidates() const override {
    std::vector<Choice> choices;
    forEachTile([&](const Tile &tile) { add(tile, choices); });
    for (Choice &choice : choices)
      choice.preferred &= units.isMatrix || !conv.suitsColumns();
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
             {"INPUT_RUN", tile.inputRun},
             {"STAGED_RUNS", tile.stagedRuns},
             {"OUTPUT_RUN", tile.outputRun},
             {"OUTPUT_LANES", tile.outputLanes},
             {"SUMS_IN_THREAD", tile.sumsOwner == SumsOwner::Thread},
             {"SUMS_IN_SUBGROUP", tile.sumsOwner == SumsOwner::Subgroup},
             {"PLANE_WIDTH", tile.planeWidth},
             {"PLANE_ROWS", tile.planeRows},
             {"INPUT_PIECES", tile.inputPieces},
             {"SCRATCH_PIECES", tile.scratchPieces()},
             {"ROUND_FRAGMENTS", tile.roundFragments},
             {"HEAD_TEAM", tile.headTeam},
             {"TAIL", tail.has_value()}})
      launch.define(name, value);

    Hook input = forRuns(conv.inputHook(lanes), tile.inputRun);
    Hook output = forRuns(conv.outputHook(tile.outputLanes), tile.outputRun);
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

  void add(const Tile &tile, std::vector<Choice> &choices) const {
    // Dividing the sum, and fetching in batches, only pay while there are too few subgroups to hide
    // the wait for memory.
    Work needs = work(tile);
    int64_t subgroups = needs.workgroups * tile.subgroupsM * tile.subgroupsN * tile.split;
    if (!fits(needs, profile) || tile.steps() * tile.batch > 40 ||
        (tile.split * tile.batch > 1 && subgroups > 48 * profile.computeUnits))
      return;
    Choice choice{conv.name(units.isMatrix ? "matrix" : "tiled")};
    if (head)
      choice.name += "_normalized";
    if (tail)
      choice.name += tail->hasWeights() ? "_depthwise" : "_pool";
    for (auto [name, field] : kSettings)
      choice.settings.emplace_back(name, tile.*field);
    choices.push_back(units.rate(std::move(choice), needs, profile));
    if (isStreaming())
      choices.back().preferred &= tile.threads <= 128;
  }

  /// Whether it is a short sum over a large tensor. That is mostly loads and stores, which only
  /// many small workgroups on a unit can overlap.
  bool isStreaming() const {
    return !head && !tail && conv.isPointwise() && conv.inputs <= 128 &&
           conv.groups * conv.pixels() * conv.outputs > 32768 * profile.computeUnits;
  }

  Tile tileOf(const Choice &choice) const {
    Tile tile = {};
    for (auto [name, field] : kSettings)
      tile.*field = choice[name];
    return derive(tile);
  }

  Work work(const Tile &tile) const {
    int64_t subgroups = tile.threads / units.threads;
    int64_t stagedInput = head ? 0 : tile.stagedRows * tile.pieces;
    int64_t held = head ? conv.inputs / tile.headTeam : 0;
    double headBytes =
        head ? real(tile.rows * conv.inputs) * bytesPerElement(head->getOperand(0)) : 0;
    int64_t chunkWeights = tile.columns * tile.pieces * tile.innerTaps;
    int64_t inputItems =
        head ? 0 : ceilDiv(tile.stagedRuns * tile.pieces, tile.threads) * tile.inputRun;
    int64_t weightItems = tile.stream ? 0 : ceilDiv(chunkWeights, tile.threads);
    int64_t rounds = tile.fragmentsM / tile.roundFragments;
    int64_t outputItems = ceilDiv(tile.rows * tile.columns / 8 / rounds, tile.threads);
    int64_t tailItems =
        tail ? ceilDiv(tile.width * tile.height * tile.columns / 4, tile.threads) : 0;
    int64_t products = tile.fragmentsM * tile.fragmentsN;

    bool keepsSums = tile.sumsOwner == SumsOwner::Thread;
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
                                 tile.rows * tile.columns * tile.split * (keepsSums ? 4 : 8)),
        .registers = units.sumRegisters() * products + units.inputRegisters() * tile.fragmentsM +
                     units.weightRegisters() * tile.fragmentsN *
                         (tile.stream ? tile.batch * tile.steps() : 1) +
                     (4 * tile.batch + 1) * (inputItems + weightItems) + held + 24,
        .instructions = real(tile.chunks * chunk + once + tailItems * window),
        .codeLength =
            real(std::min(tile.chunks, 2 * tile.batch) * (staging + unrolledSteps(tile) * step) +
                 once + inputItems * gather + window),
        .roundTrips = real(tile.chunks / tile.batch + rounds - 1 + (held > 16)),
        .barriers = real(2 * tile.chunks + (keepsSums ? -1 : 2 * rounds))};
  }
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
         head.getAxes() == ArrayRef(rankOf(head) - 1) && shapeOf(head).back() == conv.inputs &&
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
  return std::make_unique<MatrixPlanner>(MatrixTiler(head, *conv, tail, profile, units));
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
