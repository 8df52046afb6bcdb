#include "passes/kernel/families/MatrixTiles.h"

#include <set>

using namespace mlir;

namespace nnc::kernel {

using Tile = MatrixTile;

/// On scalar units, the products of fragments in one turn of the innermost loop.
constexpr int64_t kMostUnrolled = 16;
/// The elements of a row that one thread can hold while it is normalised.
constexpr int64_t kMostHeld = 64;
constexpr int64_t kMostSubgroups = 16, kLargestBatch = 4;

static bool areEven(ArrayRef<int64_t> counts) {
  return llvm::all_of(counts, [](int64_t count) { return count % 2 == 0; });
}

void MatrixTiler::forEachTile(Visitor visit) const {
  for (int64_t fragmentsM : {1, 2, 3, 4, 5})
    for (int64_t subgroupsM : {1, 2, 3, 4, 7, 8})
      for (Tile tile : pixelTilings(fragmentsM, subgroupsM))
        for (int64_t fragmentsN : {1, 2, 3, 4})
          for (int64_t subgroupsN : {1, 2, 3, 4}) {
            tile.fragmentsN = fragmentsN;
            tile.subgroupsN = subgroupsN;
            if (fragmentsN * subgroupsN < 2 * ceilDiv(conv.outputs, units.n) &&
                (isRegular(tile) || fillsTheGpuOnce(tile)))
              forEachSum(tile, visit);
          }
}

bool MatrixTiler::isPlanar() const {
  return !conv.isMatMul() && conv.in[2] == 1 && conv.out[2] == 1;
}

bool MatrixTiler::canStreamWeights() const {
  return units.isMatrix && conv.hasConstantWeights() && elementTypeOf(conv.weights()).isF16() &&
         conv.inputs > 4 && (conv.groups == 1 || conv.isMatMul() || conv.outputs % units.n == 0);
}

int64_t MatrixTiler::inputLanes(const Tile &tile) const {
  return conv.inputs <= 4 && !tile.patch ? 4 : units.piece;
}

int64_t MatrixTiler::unrolledSteps(const Tile &tile) const {
  int64_t steps = tile.steps();
  while (!units.isMatrix && steps > 1 &&
         (tile.steps() % steps != 0 || steps * tile.fragmentsM * tile.fragmentsN > kMostUnrolled))
    --steps;
  return steps;
}

int64_t MatrixTiler::tapChannels(const Tile &tile) const {
  return roundUp(conv.inputs, tile.stream || tile.patch ? units.k : inputLanes(tile));
}

int64_t MatrixTiler::outerSteps(const Tile &tile) const {
  return ceilDiv(tapChannels(tile) * (tile.patch ? 1 : conv.taps()), units.k);
}

int64_t MatrixTiler::pitchOf(int64_t rectWidth, bool patch) const {
  return patch && rectWidth % units.m != 0 ? planeSide(0, rectWidth) : rectWidth;
}

int64_t MatrixTiler::planeSide(int axis, int64_t count) const {
  return ceilDiv(conv.reach(axis, count), conv.stride[axis]);
}

int64_t MatrixTiler::rectSide(int axis, int64_t count) const {
  return tail ? std::min(tail->reach(axis, count), conv.out[axis]) : count;
}

std::vector<Tile> MatrixTiler::pixelTilings(int64_t fragmentsM, int64_t subgroupsM) const {
  int64_t rows = fragmentsM * subgroupsM * units.m;
  Tile tile = {};
  tile.fragmentsM = fragmentsM;
  tile.subgroupsM = subgroupsM;
  std::vector<Tile> tiles;
  if (!tail && (rows == units.m || rows < 2 * conv.pixels()))
    tiles.push_back(tile);

  // A patch pays where neighbouring pixels share input.
  bool canPatch = isPlanar() && conv.taps() > volume(conv.stride);
  if (!tail && !canPatch)
    return tiles;
  tile.patch = canPatch;
  const Extent &out = tail ? tail->out : conv.out;
  std::set<int64_t> widths;
  for (int64_t width : Shape{7, 8, 14, 16, 19, 30, 32, out[1] == 1 && !tail ? rows : 32})
    widths.insert(width % units.m == 0 && width <= out[0] ? width : balanced(out[0], width));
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

bool MatrixTiler::isRegular(const Tile &tile) const {
  int64_t rows = tile.fragmentsM * tile.subgroupsM * units.m;
  return llvm::isPowerOf2_64(tile.fragmentsM * tile.fragmentsN * tile.subgroupsN) &&
         (tile.width || llvm::isPowerOf2_64(tile.subgroupsM) || ceilDiv(conv.pixels(), rows) <= 8);
}

bool MatrixTiler::fillsTheGpuOnce(Tile tile) const {
  int64_t rows = tile.fragmentsM * tile.subgroupsM * units.m;
  int64_t columns = tile.fragmentsN * tile.subgroupsN * units.n;
  int64_t workgroups = conv.groups * ceilDiv(conv.pixels(), rows) * ceilDiv(conv.outputs, columns);
  return !tile.width && std::max(rows, columns) <= 4 * std::min(rows, columns) &&
         workgroups <= profile.computeUnits && 3 * workgroups > 2 * profile.computeUnits;
}

bool MatrixTiler::holdsWholeRows(const Tile &tile) const {
  return tile.chunks * tile.pieces * units.piece == conv.inputs &&
         conv.inputs <= kMostHeld * tile.headTeam;
}

void MatrixTiler::forEachSum(Tile tile, Visitor visit) const {
  int64_t subgroups = tile.subgroupsM * tile.subgroupsN;
  for (tile.split = 1; subgroups * tile.split <= kMostSubgroups; tile.split *= 2) {
    for (bool stream : {false, true}) {
      tile.stream = stream;
      int64_t steps = ceilDiv(outerSteps(tile), tile.split);
      if ((stream && !canStreamWeights()) || tile.split > outerSteps(tile))
        continue;
      std::set<int64_t> depths;
      for (int64_t depth : {1, 2, 4, units.isMatrix ? 9 : 8, 16})
        depths.insert(balanced(steps, depth));
      for (int64_t depth : depths) {
        tile.depth = depth;
        for (tile.batch = 1; tile.batch <= kLargestBatch; ++tile.batch)
          if (ceilDiv(steps, depth) % tile.batch == 0)
            if (Tile whole = derive(tile); !head || holdsWholeRows(whole))
              visit(whole);
      }
    }
  }
}

void MatrixTiler::deriveInputRuns(Tile &tile) const {
  bool pays = conv.isPointwise() || (tile.patch && elementTypeOf(conv.input()).isF16());
  if (pays && !tail && conv.hasRowMajorInput() && conv.inputs > 4 &&
      areEven({conv.in[0], tile.rectWidth * conv.stride[0]}))
    tile.inputRun = 2;
  tile.stagedRuns = tile.rows / tile.inputRun;
  if (tile.patch)
    tile.stagedRuns =
        conv.reach(1, tile.rectHeight) *
        ceilDiv(conv.pad[0] % tile.inputRun + conv.reach(0, tile.rectWidth), tile.inputRun);
}

void MatrixTiler::deriveOutput(Tile &tile) const {
  // Only two pixels make a whole word of fp16.
  if (!tail && conv.rowMajorResultBits() == 16 &&
      areEven({conv.out[0], tile.rectWidth, tile.pitch}))
    tile.outputRun = 2;
  if (!tail && tile.split == 1 && units.isMatrix && units.sumRegisters() == 8)
    tile.sumsOwner = SumsOwner::Subgroup;
  if (!tail && tile.split == 1 && !units.isMatrix && tile.outputRun == 1)
    tile.sumsOwner = SumsOwner::Thread;
  tile.outputLanes = tile.outputRun > 1 || tile.sumsOwner == SumsOwner::Thread ? 4 : 8;

  // The sums leave in rounds, each as large as fits.
  int64_t room = std::max(tile.inputPieces + tile.weightPieces,
                          profile.sharedMemoryBytes / kPieceBytes / 2 - tile.tailPieces);
  for (tile.roundFragments = tile.fragmentsM;; --tile.roundFragments) {
    if (tile.sumsOwner == SumsOwner::Subgroup)
      tile.sumPieces = tile.subgroupsM * tile.subgroupsN * units.m * (units.n / 4 + 1);
    if (tile.sumsOwner == SumsOwner::Workgroup)
      tile.sumPieces =
          tile.split * tile.subgroupsM * tile.roundFragments * units.m * (tile.columns / 4 + 1);
    int64_t sums = tile.roundFragments * tile.fragmentsN * units.sumRegisters();
    if (tile.roundFragments == 1 || (tile.fragmentsM % tile.roundFragments == 0 &&
                                     tile.sumPieces <= room && sums <= 32 * tile.split))
      return;
  }
}

Tile MatrixTiler::derive(Tile tile) const {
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
  deriveInputRuns(tile);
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
  deriveOutput(tile);
  return tile;
}

} // namespace nnc::kernel
