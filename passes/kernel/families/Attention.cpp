// Attention in one kernel, which never stores the scores: attention.comp.
#include "dialects/kernel/Remap.h"
#include "passes/kernel/families/AttentionPattern.h"
#include "passes/kernel/families/Units.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

/// Some devices with narrow subgroups allow no more in a workgroup.
constexpr int64_t kMostSubgroups = 32;

/// The settings, which attention.comp explains, and the sizes that follow from them.
struct Tile {
  int64_t fragmentsM, fragmentsN, subgroupsM, subgroupsN;

  int64_t rows = 0, keys = 0, threads = 0, team = 0, valueFragments = 0;
  int64_t keyPieces = 0, valuePieces = 0, scratchPieces = 0;
};

class AttentionPlanner : public Planner {
public:
  AttentionPlanner(const Attention &attention, const Profile &profile)
      : attention(attention), profile(profile),
        units(Units::of({attention.scores, attention.mix}, profile)),
        queries(attention.scores->getOperand(0)), keys(attention.scores->getOperand(1)),
        values(attention.mix->getOperand(1)), scores(attention.scores->getResult(0)),
        result(attention.mix->getResult(0)),
        heads(ShapedType::getNumElements(shapeOf(result).drop_back(2))),
        queryCount(shapeOf(scores).end()[-2]), keyCount(shapeOf(scores).back()),
        keyDepth(shapeOf(queries).back()), valueDepth(shapeOf(result).back()) {}

  std::vector<Choice> candidates() const override {
    std::vector<Choice> choices;
    for (int64_t fragmentsM : {1, 2})
      for (int64_t subgroupsM : {1, 2, 3, 4, 5})
        for (int64_t fragmentsN : {1, 2})
          for (int64_t subgroupsN : {1, 2, 3, 4, 5, 8}) {
            Choice choice{units.isMatrix ? "attention.matrix" : "attention.tiled",
                          {{"fragments_m", fragmentsM},
                           {"fragments_n", fragmentsN},
                           {"subgroups_m", subgroupsM},
                           {"subgroups_n", subgroupsN}}};
            Tile tile = tileOf(choice);
            if (subgroupsM * subgroupsN <= kMostSubgroups && tile.threads % tile.rows == 0 &&
                tile.keys % (tile.team * units.piece) == 0 && tile.keys % units.k == 0 &&
                tile.rows < 2 * roundUp(queryCount, units.m) &&
                tile.keys < 2 * roundUp(keyCount, std::max(units.n, units.k)))
              choices.push_back(units.rate(choice, work(choice), profile));
          }
    return choices;
  }

  Work work(const Choice &choice) const override {
    Tile tile = tileOf(choice);
    int64_t chunks = ceilDiv(keyCount, tile.keys), subgroups = tile.threads / units.threads;
    int64_t keySteps = ceilDiv(keyDepth, units.k), valueSteps = tile.keys / units.k;
    int64_t staged = tile.keys * (tile.keyPieces + tile.valuePieces);
    int64_t items = ceilDiv(staged, tile.threads), ownScores = tile.keys / tile.team;
    int64_t scoreStep = units.instructions(tile.fragmentsM, tile.fragmentsN);
    int64_t valueStep = units.instructions(tile.fragmentsM, tile.valueFragments);
    int64_t sums = tile.fragmentsM * tile.valueFragments * units.sumRegisters();
    int64_t others = 12 * items + 8 * ownScores + 2 * tile.team + sums + 40;
    int64_t chunk = others + keySteps * scoreStep + valueSteps * valueStep;
    int64_t once =
        150 + 30 * items + (60 + 2 * tile.team) * ceilDiv(tile.rows * valueDepth / 8, tile.threads);
    int64_t loaded =
        keySteps * units.loadedPieces(units.isMatrix ? 0 : tile.fragmentsM, tile.fragmentsN) +
        valueSteps * units.loadedPieces(tile.fragmentsM, tile.valueFragments);
    return {
        .workgroups = heads * ceilDiv(queryCount, tile.rows),
        .threads = tile.threads,
        .sharedBytes = tile.scratchPieces * kPieceBytes + 4 * (tile.threads + tile.rows),
        .matrixMultiplies = units.isMatrix ? real(chunks * staged * units.piece * tile.rows) : 0,
        .fetchedBytes = real((chunks * staged + 2 * tile.rows * tile.keyPieces) * kPieceBytes),
        .localBytes = real(chunks * ((subgroups * loaded + 2 * staged) * kPieceBytes +
                                     14 * tile.rows * tile.keys)),
        .registers = sums + 5 * items + 32 +
                     std::max(ownScores, tile.fragmentsM * tile.fragmentsN * units.sumRegisters()) +
                     tile.fragmentsM * units.inputRegisters() * (units.isMatrix ? keySteps : 3),
        .instructions = real(chunks * chunk + once),
        .codeLength = real(once + (units.isMatrix ? chunk : others + 2 * (scoreStep + valueStep))),
        .roundTrips = real(chunks + 1),
        .barriers = real(4 * chunks + 3)};
  }

  Launch launch(const Choice &choice) const override {
    Launch launch{"attention.comp"};
    units.define(launch);
    launch.define("QUERIES", queryCount);
    launch.define("KEYS", keyCount);
    launch.define("KEY_DEPTH", keyDepth);
    launch.define("VALUE_DEPTH", valueDepth);
    launch.define("ZEROES_NAN", attention.zeroesNan);
    launch.define("SCRATCH_PIECES", tileOf(choice).scratchPieces);

    graph::MatMulOp first = attention.scores, second = attention.mix;
    auto load = [&](const char *name, Value tensor, Value product, bool isTransposed) {
      return units.operands(
          rowHook(Hook::Kind::Load, name, tensor, product, units.piece, isTransposed));
    };
    Hook pass = rowHook(Hook::Kind::Pass, "passScores", scores, scores, 4);
    pass.target = attention.softmax->getOperand(0);
    launch.hooks = {load("loadQueries", queries, scores, false),
                    load("loadKeys", keys, scores, !first.getTransposeRhs()),
                    load("loadValues", values, result, second.getTransposeRhs()), pass,
                    rowHook(Hook::Kind::Store, "storeOutput", result, result, 8)};
    return launch;
  }

private:
  /// `name(head, row, c)`: vector `c` of a row of `tensor`, which broadcasts to `product`.
  Hook rowHook(Hook::Kind kind, const char *name, Value tensor, Value product, int64_t width,
               bool isTransposed = false) const {
    ArrayRef<int64_t> shape = shapeOf(tensor);
    int64_t rows = shape.end()[isTransposed ? -1 : -2],
            length = shape.end()[isTransposed ? -2 : -1];
    Indices head = unflatten(Index::parameter("head", heads), shapeOf(product).drop_back(2));
    auto element = [&](int64_t lane) {
      Index row = Index::parameter("row", rows);
      Index column = Index::parameter("c", ceilDiv(length, width)) * width + lane;
      Element element{broadcastIndices(head, shape.drop_back(2))};
      element.indices.append({isTransposed ? column : row, isTransposed ? row : column});
      element.require(column, length);
      return element;
    };
    return {kind, name, "int head, int row, int c", tensor, makeLanes(width, element)};
  }

  Tile tileOf(const Choice &choice) const {
    Tile tile{choice["fragments_m"], choice["fragments_n"], choice["subgroups_m"],
              choice["subgroups_n"]};
    tile.rows = tile.fragmentsM * tile.subgroupsM * units.m;
    tile.keys = tile.fragmentsN * tile.subgroupsN * units.n;
    tile.threads = tile.subgroupsM * tile.subgroupsN * units.threads;
    tile.team = tile.threads / tile.rows;
    tile.valueFragments = ceilDiv(valueDepth, units.n * tile.subgroupsN);
    tile.keyPieces = roundUp(keyDepth, units.k) / units.piece;
    tile.valuePieces = roundUp(valueDepth, units.n) / units.piece;
    int64_t queryPieces = tile.rows * (tile.keyPieces | 1);
    int64_t scorePieces = tile.rows * (tile.keys / 4 + 1);
    tile.scratchPieces = std::max(
        tile.keys * ((tile.keyPieces | 1) + (tile.valuePieces | 1)) +
            (units.isMatrix ? std::max(queryPieces, scorePieces) : queryPieces + scorePieces),
        tile.rows * (roundUp(valueDepth, units.n) / 4 + 1));
    return tile;
  }

  Attention attention;
  const Profile &profile;
  Units units;
  Value queries, keys, values, scores, result;
  int64_t heads, queryCount, keyCount, keyDepth, valueDepth;
};

} // namespace

std::unique_ptr<Planner> planAttention(const Problem &problem, const Profile &profile) {
  auto attention =
      problem.stages.size() == 3 ? Attention::endingAt(problem.stages[2]) : std::nullopt;
  if (!attention)
    return nullptr;
  return std::make_unique<AttentionPlanner>(*attention, profile);
}

} // namespace nnc::kernel
