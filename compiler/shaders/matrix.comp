// Convolution as an implicit GEMM on fragments. Rows are pixels, columns are output channels, and K
// runs over the window's taps and the input channels.
//
// A subgroup holds FRAGMENTS_M x FRAGMENTS_N accumulators. A workgroup is SUBGROUPS_M x SUBGROUPS_N
// subgroups, SPLIT times over, each set summing its share of K. K passes through shared memory in
// chunks of DEPTH fragments for each set. BATCH chunks are fetched into registers at once, while
// the last of the batch before is used, so a small layer can wait for memory only once.
//
// The rows are consecutive pixels, or if WIDTH is set, those that WIDTH x HEIGHT results need.
// Under PATCH, that rectangle's input is staged once and each tap reads it at an offset.
// Weights are staged too, or under STREAM go straight to the subgroup that uses them.
// Under HEAD_TEAM, the rows are normalised on their way in.
// Under TAIL, a pool or depthwise convolution works on the tile before it leaves the chip.
#include "include/sliding.glsl"

// The staged input and weights, and afterwards the sums.
shared uvec4 scratch[SCRATCH_PIECES];
#include "include/fragments.glsl"

const int ROWS = FRAGMENTS_M * SUBGROUPS_M * MATRIX_M;
const int COLUMNS = FRAGMENTS_N * SUBGROUPS_N * MATRIX_N;
// A piece runs along K, and takes one or two hook calls of LANES each.
const int PIECES = DEPTH * SPLIT * FRAGMENT_PIECES, CALLS = PIECE / LANES;
const int INNER_TAPS = PATCH != 0 ? CONV_TAPS : 1, STEPS = DEPTH * INNER_TAPS;
const int WEIGHT_STRIDE = PIECES * INNER_TAPS | 1;

int group, firstColumn, pixelTile;
// The first result of the rectangle, and the first of its pixels that the convolution computes.
ivec4 resultCorner, corner;
int subgroupRow, subgroupColumn, part;
SumMatrix sums[FRAGMENTS_M][FRAGMENTS_N];

void placeWorkgroup() {
  int index = workgroupIndex();
  firstColumn = takeDigit(index, CEIL_DIV(OUTPUTS, COLUMNS)) * COLUMNS;
  pixelTile = takeDigit(index, PIXEL_TILES);
  group = index;
#if WIDTH
  const ivec3 tile = ivec3(WIDTH, HEIGHT, 1);
#if TAIL
  resultCorner = pixelAt(pixelTile, CEIL_DIV(WINDOW.result, tile)) * ivec4(tile, 1);
  corner = clampTo(sourceOf(WINDOW, resultCorner, 0),
                   CONV.result - ivec3(RECT_WIDTH - 1, RECT_HEIGHT - 1, 0));
#else
  corner = pixelAt(pixelTile, CEIL_DIV(CONV.result, tile)) * ivec4(tile, 1);
#endif
#endif
  int subgroup = subgroupIndex();
  subgroupColumn = takeDigit(subgroup, SUBGROUPS_N);
  subgroupRow = takeDigit(subgroup, SUBGROUPS_M);
  part = modulo(subgroup, SPLIT);
}

// The pixel that a row computes, if it has one.
bool pixelOfRow(int row, out ivec4 at) {
#if WIDTH
  ivec4 offset = ivec4(modulo(row, PITCH), quotient(row, PITCH), 0, 0);
  at = corner + offset;
  return isWithin(offset, ivec3(RECT_WIDTH, RECT_HEIGHT, 1)) && isWithin(at, CONV.result);
#else
  const int pixels = CONV.batch * VOLUME(CONV.result);
  at = pixelAt(pixelTile * ROWS + row, CONV.result);
  return pixels % ROWS == 0 || pixelTile * ROWS + row < pixels;
#endif
}

// Deals a table of items out to the threads, so that neighbours touch neighbouring memory. An item
// is `run` rows of shared memory, so as many columns go together, to lie in different banks.
bool dealItem(int turn, const int rows, const int columns, const int run, out int row, out int column) {
  const int together = CHANNELS_INNER != 0 ? columns : columns % run == 0 ? run : 1;
  int item = turn * THREADS + threadIndex(), rest = item;
  column = takeDigit(rest, together);
  row = together == columns ? rest : takeDigit(rest, rows);
  column += together == columns ? 0 : rest * together;
  return (turn + 1) * THREADS <= rows * columns || item < rows * columns;
}

// The tap and the channel vector of vector `k` of a chunk that holds `count`, if K is that long.
bool placeAlongK(int chunk, int k, int count, int tapVectors, out int tap, out int c) {
  if (PATCH != 0 || CONV_TAPS == 1) {
    tap = 0;
    c = chunk * count + k;
    return CHUNKS * count <= tapVectors || c < tapVectors;
  }
  if (tapVectors % count == 0) {
    tap = quotient(chunk, max(tapVectors / count, 1));
    c = modulo(chunk, max(tapVectors / count, 1)) * count + k;
    return true;
  }
  tap = quotient(chunk * count + k, tapVectors);
  c = modulo(chunk * count + k, tapVectors);
  return tap < CONV_TAPS;
}

bool placeVector(int chunk, int piece, int call, out int tap, out int c) {
  const int vectors = CEIL_DIV(INPUTS, LANES);
  return placeAlongK(chunk, piece * CALLS + call, PIECES * CALLS, TAP_VECTORS, tap, c) &&
         (vectors == TAP_VECTORS || c < vectors);
}

#if LANES == PIECE
#define PUT_VECTOR(piece, call, vector) piece = toPiece(vector)
#else
#define PUT_VECTOR(piece, call, vector) \
  piece = call == 0 ? uvec4(vector, piece.zw) : uvec4(piece.xy, vector)
#endif

#if HEAD_TEAM
#include "include/matrix_head.glsl"
#else
#include "include/matrix_input.glsl"
#endif
#include "include/matrix_weights.glsl"
#include "include/matrix_output.glsl"

void multiplyStep(int slot, int chunk, int step) {
  InputMatrix inputs[FRAGMENTS_M];
  UNROLL for (int m = 0; m < FRAGMENTS_M; ++m)
    inputs[m] = inputFragment(chunk, m, step);
  UNROLL for (int n = 0; n < FRAGMENTS_N; ++n) {
    WeightMatrix weights = weightFragment(slot, n, step);
    UNROLL for (int m = 0; m < FRAGMENTS_M; ++m)
      sums[m][n] = multiplyAdd(inputs[m], weights, sums[m][n]);
  }
}

void multiplyChunk(int slot, int chunk) {
#if MATRIX_UNITS
  const int first = 0;
#else
  [[dont_unroll]] for (int first = 0; first < STEPS; first += UNROLLED_STEPS)
#endif
    UNROLL for (int step = 0; step < UNROLLED_STEPS; ++step)
      multiplyStep(slot, chunk, first + step);
}

// Works through the fetched chunks, and leaves the last one staged.
void stageBatch(int first) {
  UNROLL for (int slot = 0; slot < BATCH; ++slot) {
    if (slot > 0) {
      multiplyChunk(slot - 1, first + slot - 1);
      barrier();
    }
    stageInput(slot, first + slot);
    stageWeights(slot, first + slot);
    barrier();
  }
}

void main() {
  if (isSpareWorkgroup())
    return;
  placeWorkgroup();
  fetchInput(0);
  fetchWeights(0);
  startOutput();
#if HEAD_TEAM
  normalizeRows();
#endif
  UNROLL for (int m = 0; m < FRAGMENTS_M; ++m)
    UNROLL for (int n = 0; n < FRAGMENTS_N; ++n)
      sums[m][n] = noSums();

  // Nothing that is fetched lives from one turn of the loop to the next. If it did, drivers would
  // copy it between registers, and wait for it there, before the products that should hide the wait.
  stageBatch(0);
  [[dont_unroll]] for (int first = BATCH; first < CHUNKS; first += BATCH) {
    fetchInput(first);
    if (STREAM == 0)
      fetchWeights(first);
    multiplyChunk(BATCH - 1, first - 1);
    // Refilling each fragment as it is used would make the next product wait for that load.
    if (STREAM != 0)
      fetchWeights(first);
    barrier();
    stageBatch(first);
  }
  multiplyChunk(BATCH - 1, CHUNKS - 1);
  finishOutput();
}
