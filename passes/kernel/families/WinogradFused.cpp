// Winograd's transforms and the product between them, in one kernel: winograd_fused.comp.
#include "passes/kernel/families/Units.h"

#include <set>

using namespace mlir;

namespace nnc::kernel {
namespace {

/// The settings, which winograd_fused.comp explains, and the sizes that follow from them.
struct Tile {
  int64_t fragmentsM, fragmentsN, subgroups, depth, width, height;

  int64_t rows = 0, columns = 0, threads = 0, roundRows = 0, scratchPieces = 0;
};

class FusedWinogradPlanner : public Planner {
public:
  FusedWinogradPlanner(WinogradInputOp input, const Contraction &product, Operation *output,
                       const Profile &profile)
      : input(input), product(product), result(output->getResult(0)), profile(profile),
        tiling(winogradTiling(input)), side(tiling.stride[0]), points(product.groups) {}

  std::vector<Choice> candidates() const override {
    std::vector<Choice> choices;
    for (int64_t fragmentsM : {1, 2, 4})
      for (int64_t width : widths(fragmentsM * units.m))
        for (int64_t fragmentsN : {1, 2, 4})
          for (int64_t ownPoints : {1, 2, 3, 4})
            for (int64_t depth : {1, 2, 4}) {
              int64_t rows = fragmentsM * units.m, height = balanced(tiling.out[1], rows / width);
              Choice choice{"winograd.fused",
                            {{"fragments_m", fragmentsM},
                             {"fragments_n", fragmentsN},
                             {"subgroups", points / ownPoints},
                             {"depth", depth},
                             {"width", width},
                             {"height", height}}};
              if (points % ownPoints == 0 && depth <= product.inputs / 4 &&
                  (fragmentsM == 1 || 2 * width * height > rows) &&
                  fragmentsN < 2 * ceilDiv(product.outputs, units.n))
                choices.push_back(units.rate(choice, work(choice), profile));
            }
    return choices;
  }

  Work work(const Choice &choice) const override {
    Tile tile = tileOf(choice);
    int64_t chunks = ceilDiv(product.inputs / 4, tile.depth), ownPoints = points / tile.subgroups;
    int64_t rounds = tile.rows / tile.roundRows * tile.fragmentsN, domainSide = side + 2;
    int64_t patch = (tile.width * side + 2) * (tile.height * side + 2) * tile.depth;
    int64_t weights = points * tile.depth * tile.columns;
    int64_t fetches = ceilDiv(patch, tile.threads) + ceilDiv(weights, tile.threads);
    int64_t inputRows = tile.width * tile.height * tile.depth * domainSide;
    int64_t outputRows = tile.roundRows * units.n / 4 * side;
    int64_t staging = 14 * fetches + ceilDiv(inputRows, tile.threads) * domainSide * (5 * side + 8);
    int64_t step = ownPoints * units.instructions(tile.fragmentsM, tile.fragmentsN);
    int64_t round =
        20 + ceilDiv(outputRows, tile.threads) * (domainSide * (5 * side + 10) + 30 * side);
    int64_t localPieces =
        points * tile.depth * units.loadedPieces(tile.fragmentsM, tile.fragmentsN) +
        2 * (patch + weights) + inputRows * domainSide * (side + 1);
    return {
        .workgroups = tiling.batch * ceilDiv(tiling.out[0], tile.width) *
                      ceilDiv(tiling.out[1], tile.height) * ceilDiv(product.outputs, tile.columns),
        .threads = tile.threads,
        .sharedBytes = tile.scratchPieces * kPieceBytes,
        .fetchedBytes = real(chunks * (patch + weights) * kPieceBytes +
                             tile.rows * tile.columns * side * side * 4),
        .localBytes = real((chunks * localPieces + rounds * outputRows * domainSide * (side + 3)) *
                           kPieceBytes),
        .registers = ownPoints * tile.fragmentsM * tile.fragmentsN * units.sumRegisters() +
                     5 * fetches + tile.fragmentsM * units.inputRegisters() +
                     units.weightRegisters() + 12,
        .instructions = real(100 + chunks * (staging + tile.depth * step) + rounds * round),
        .codeLength = real(100 + 20 * fetches + staging + step + round),
        .roundTrips = real(chunks + rounds),
        .barriers = real(2 * (chunks + rounds))};
  }

  Launch launch(const Choice &choice) const override {
    Tile tile = tileOf(choice);
    Launch launch{.shader = "winograd_fused.comp",
                  .hooks = {sliceHook(Hook::Kind::Load, "loadInput", input->getOperand(0)),
                            product.weightsHook(1, 4),
                            sliceHook(Hook::Kind::Store, "storeOutput", result)},
                  .layouts = {product.weightsLayout(units.n, 4)}};
    units.define(launch);
    tiling.define(launch, "TILING");
    launch.define("RESULT",
                  "ivec3(" + Twine(shapeOf(result)[3]) + ", " + Twine(shapeOf(result)[2]) + ", 1)");
    launch.define("TILE", side);
    launch.define("INPUTS", product.inputs);
    launch.define("OUTPUTS", product.outputs);
    launch.define("ROUND_ROWS", tile.roundRows);
    launch.define("SCRATCH_PIECES", tile.scratchPieces);
    return launch;
  }

private:
  std::set<int64_t> widths(int64_t rows) const {
    std::set<int64_t> all;
    for (int64_t width : {4, 8, 16})
      if (width * width <= 4 * rows && 4 * width * width >= rows)
        all.insert(balanced(tiling.out[0], width));
    return all;
  }

  Tile tileOf(const Choice &choice) const {
    Tile tile{choice["fragments_m"], choice["fragments_n"], choice["subgroups"],
              choice["depth"],       choice["width"],       choice["height"]};
    tile.rows = tile.fragmentsM * units.m;
    tile.columns = tile.fragmentsN * units.n;
    tile.threads = tile.subgroups * units.threads;
    int64_t rowPieces = points * (units.n / 4 + 1);
    tile.roundRows =
        units.m * rowPieces * kPieceBytes <= profile.sharedMemoryBytes ? units.m : units.m / 2;
    int64_t patch = (tile.height * side + 2) * side * (tile.width + 1);
    tile.scratchPieces = std::max(tile.depth * (points * (tile.rows + tile.columns) + patch),
                                  tile.roundRows * rowPieces);
    return tile;
  }

  Operation *input;
  Contraction product;
  Value result;
  const Profile &profile;
  Units units = Units::scalar();
  Sliding tiling;
  int64_t side, points;
};

} // namespace

std::unique_ptr<Planner> planFusedWinograd(const Problem &problem, const Profile &profile) {
  const Stages &stages = problem.stages;
  auto input = stages.size() == 3 ? dyn_cast<WinogradInputOp>(stages[0]) : nullptr;
  auto product = input ? Contraction::of(stages[1]) : std::nullopt;
  return product ? std::make_unique<FusedWinogradPlanner>(input, *product, stages[2], profile)
                 : nullptr;
}

} // namespace nnc::kernel
