// The tiles in which matrix.comp can run a product, and how each lies in shared memory.
#pragma once

#include "passes/kernel/families/Units.h"

namespace nnc::kernel {

/// Among which threads the sums change hands before they are stored: include/matrix_sums.glsl.
enum class SumsOwner : uint8_t { Thread, Subgroup, Workgroup };

/// The settings, which matrix.comp explains, and the sizes that follow from them.
struct MatrixTile {
  int64_t fragmentsM, fragmentsN, subgroupsM, subgroupsN, split, depth, batch;
  int64_t stream, patch, width, height;

  int64_t rows = 0, columns = 0, threads = 0;
  int64_t rectWidth = 0, rectHeight = 0, pitch = 0, pixelTiles = 0, columnTiles = 0;
  int64_t chunks = 0, pieces = 0, innerTaps = 0, stagedRows = 0, planeWidth = 0, planeRows = 0;
  int64_t inputPieces = 0, weightPieces = 0, roundFragments = 0, sumPieces = 0, tailPieces = 0;
  int64_t headTeam = 0;
  int64_t inputRun = 1, stagedRuns = 0, outputRun = 1, outputLanes = 0;
  SumsOwner sumsOwner = SumsOwner::Workgroup;

  int64_t steps() const { return depth * innerTaps; }
  int64_t scratchPieces() const { return std::max(inputPieces + weightPieces, sumPieces); }
};

class MatrixTiler {
public:
  using Visitor = llvm::function_ref<void(const MatrixTile &)>;

  MatrixTiler(graph::NormalizeOp head, const Contraction &conv, std::optional<ChannelWindow> tail,
              const Profile &profile, Units units)
      : head(head), conv(conv), tail(tail), profile(profile), units(units) {}

  /// Each comes derived. Some exceed the profile's limits.
  void forEachTile(Visitor visit) const;
  /// A first layer's three channels fill half a piece, so each piece holds two taps.
  int64_t inputLanes(const MatrixTile &tile) const;
  int64_t unrolledSteps(const MatrixTile &tile) const;
  /// The input channels of one tap, with their padding.
  int64_t tapChannels(const MatrixTile &tile) const;
  /// Fills in what follows from the settings.
  MatrixTile derive(MatrixTile tile) const;

  /// The stages before and after the product may be absent.
  graph::NormalizeOp head;
  Contraction conv;
  std::optional<ChannelWindow> tail;
  const Profile &profile;
  Units units;

private:
  bool isPlanar() const;
  /// Whether fragments of the weights can be loaded straight from memory.
  bool canStreamWeights() const;
  /// The fragments along K that the chunks cover between them.
  int64_t outerSteps(const MatrixTile &tile) const;
  int64_t pitchOf(int64_t rectWidth, bool patch) const;
  /// The side of one phase of the input that `count` pixels need.
  int64_t planeSide(int axis, int64_t count) const;
  /// How much of the convolution's output `count` final outputs need.
  int64_t rectSide(int axis, int64_t count) const;
  /// The ways to give a workgroup's rows pixels: in a row, or as a rectangle.
  std::vector<MatrixTile> pixelTilings(int64_t fragmentsM, int64_t subgroupsM) const;
  bool isRegular(const MatrixTile &tile) const;
  /// An odd tile is worth a look if it gives nearly every compute unit one workgroup.
  bool fillsTheGpuOnce(MatrixTile tile) const;
  bool holdsWholeRows(const MatrixTile &tile) const;
  /// Visits the ways to divide the sum over K.
  void forEachSum(MatrixTile tile, Visitor visit) const;
  /// Gives a thread pairs of pixels where a row-major input has them in one load.
  void deriveInputRuns(MatrixTile &tile) const;
  void deriveOutput(MatrixTile &tile) const;
};

} // namespace nnc::kernel
