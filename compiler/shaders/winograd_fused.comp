// A convolution by F(TILE, 3) in one kernel, so that the Winograd domain never leaves the chip.
//
// A workgroup computes WIDTH x HEIGHT tiles, which are the rows of FRAGMENTS_M fragments, for
// FRAGMENTS_N fragments of output channels. Its SUBGROUPS share out the points of the domain. The
// input channels pass in chunks of DEPTH slices: a patch of the map is staged, and then transformed.
#include "include/sliding.glsl"
#include "include/winograd.glsl"

shared uvec4 scratch[SCRATCH_PIECES];
#include "include/fragments.glsl"

const int POINTS = SIDE * SIDE, OWN_POINTS = POINTS / SUBGROUPS;
const int ROWS = FRAGMENTS_M * MATRIX_M, COLUMNS = FRAGMENTS_N * MATRIX_N;
const int INPUT_SLICES = INPUTS / 4, CHUNKS = CEIL_DIV(INPUT_SLICES, DEPTH);
const ivec3 PATCH = ivec3(WIDTH * TILE + 2, HEIGHT * TILE + 2, DEPTH);
const int WEIGHT_ITEMS = POINTS * DEPTH * COLUMNS;
const int WEIGHTS_AT = POINTS * DEPTH * ROWS, PATCH_AT = WEIGHTS_AT + WEIGHT_ITEMS;

// A thread makes one row of a transformed tile, and for it needs only these terms of B^T or A^T.
#if TILE == 2
const int INPUT_TERMS = 2, OUTPUT_TERMS = 3;
const int INPUT_ROWS[] = {0, 2, 1, 2, 2, 1, 1, 3};
const float INPUT_FACTORS[] = {1, -1, 1, 1, 1, -1, 1, -1};
const int OUTPUT_ROWS[] = {0, 1, 2, 1, 2, 3};
const float OUTPUT_FACTORS[] = {1, 1, 1, 1, -1, -1};
#else
const int INPUT_TERMS = 4, OUTPUT_TERMS = 5;
const int INPUT_ROWS[] = {0, 2, 4, 4, 1, 2, 3, 4, 1, 2, 3, 4, 1, 2, 3, 4, 1, 2, 3, 4, 1, 3, 5, 5};
const float INPUT_FACTORS[] = {4,  -5, 1, 0, -4, -4, 1,  1, 4, -4, -1, 1,
                               -2, -1, 2, 1, 2,  -1, -2, 1, 4, -5, 1,  0};
const int OUTPUT_ROWS[] = {0, 1, 2, 3, 4, 1, 2, 3, 4, 4, 1, 2, 3, 4, 4, 1, 2, 3, 4, 5};
const float OUTPUT_FACTORS[] = {1, 1, 1, 1, 1, 1, -1, 2, -2, 0, 1, 1, 4, 4, 0, 1, -1, 8, -8, 1};
#endif

int firstColumn;
ivec4 firstTile;
SumMatrix sums[OWN_POINTS][FRAGMENTS_M][FRAGMENTS_N];
loadInputData fetchedPatch[CEIL_DIV(VOLUME(PATCH), THREADS)];
loadWeightsData fetchedWeights[CEIL_DIV(WEIGHT_ITEMS, THREADS)];

#define EACH_ITEM(count)                                            \
  UNROLL for (int turn = 0; turn < CEIL_DIV(count, THREADS); ++turn) \
    if (itemOn(turn) < (count) || (turn + 1) * THREADS <= (count))
int itemOn(int turn) { return turn * THREADS + threadIndex(); }

// Like pixels of neighbouring tiles lie side by side.
int patchPlace(ivec3 at) {
  int phase = takeDigit(at.x, TILE);
  return PATCH_AT + ((at.z * PATCH.y + at.y) * TILE + phase) * (WIDTH + 1) + at.x;
}

bool placePatch(int chunk, int item, out int slice, out ivec4 at) {
  ivec4 offset = pixelAt(item, PATCH);
  slice = chunk * DEPTH + offset.z;
  at = sourceOf(TILING, firstTile, 0) + ivec4(offset.xy, 0, 0);
  return slice < INPUT_SLICES && isWithin(at, TILING.source);
}

bool placeWeights(int chunk, int item, out int point, out int o, out int slice) {
  o = firstColumn + takeDigit(item, COLUMNS);
  slice = chunk * DEPTH + takeDigit(item, DEPTH);
  point = item;
  return (OUTPUTS % COLUMNS == 0 || o < OUTPUTS) && (INPUT_SLICES % DEPTH == 0 || slice < INPUT_SLICES);
}

void fetch(int chunk) {
  int point, o, slice;
  ivec4 at;
  EACH_ITEM(VOLUME(PATCH))
    fetchedPatch[turn] = placePatch(chunk, itemOn(turn), slice, at) ? loadInputFetch(slice, at)
                                                                    : loadInputNothing;
  EACH_ITEM(WEIGHT_ITEMS)
    fetchedWeights[turn] = placeWeights(chunk, itemOn(turn), point, o, slice)
                               ? loadWeightsFetch(point, o, 0, slice)
                               : loadWeightsNothing;
}

void stage(int chunk) {
  int point, o, slice;
  ivec4 at;
  EACH_ITEM(VOLUME(PATCH)) {
    vec4 value = vec4(0);
    if (placePatch(chunk, itemOn(turn), slice, at) || loadInputIsCopy)
      value = loadInput(slice, at, fetchedPatch[turn]);
    scratch[patchPlace(pixelAt(itemOn(turn), PATCH).xyz)] = toPiece(value);
  }
  barrier();
  EACH_ITEM(WEIGHT_ITEMS) {
    vec4 value = vec4(0);
    if (placeWeights(chunk, itemOn(turn), point, o, slice) || loadWeightsIsCopy)
      value = loadWeights(point, o, 0, slice, fetchedWeights[turn]);
    scratch[WEIGHTS_AT + itemOn(turn)] = toPiece(value);
  }
  EACH_ITEM(WIDTH * HEIGHT * DEPTH * SIDE) {
    ivec4 item = pixelAt(itemOn(turn), ivec3(WIDTH, HEIGHT, DEPTH));
    vec4 row[SIDE];
    UNROLL for (int term = 0; term < INPUT_TERMS; ++term) {
      int entry = item.w * INPUT_TERMS + term;
      int first = patchPlace(ivec3(0, item.y * TILE + INPUT_ROWS[entry], item.z)) + item.x;
      UNROLL for (int x = 0; x < SIDE; ++x) {
        vec4 part = INPUT_FACTORS[entry] * pieceAt(first + x % TILE * (WIDTH + 1) + x / TILE);
        row[x] = term == 0 ? part : row[x] + part;
      }
    }
    transformInput(row);
    UNROLL for (int x = 0; x < SIDE; ++x)
      scratch[((item.w * SIDE + x) * DEPTH + item.z) * ROWS + item.y * WIDTH + item.x] = toPiece(row[x]);
  }
  barrier();
}

void multiply() {
  [[dont_unroll]] for (int step = 0; step < DEPTH; ++step) {
    UNROLL for (int p = 0; p < OWN_POINTS; ++p) {
      int plane = (subgroupIndex() * OWN_POINTS + p) * DEPTH + step;
      InputMatrix inputs[FRAGMENTS_M];
      UNROLL for (int m = 0; m < FRAGMENTS_M; ++m)
        inputs[m] = loadInputs(plane * ROWS + m * MATRIX_M, 1);
      UNROLL for (int n = 0; n < FRAGMENTS_N; ++n) {
        WeightMatrix weights = loadWeightColumns(WEIGHTS_AT + plane * COLUMNS + n * MATRIX_N, 1);
        UNROLL for (int m = 0; m < FRAGMENTS_M; ++m)
          sums[p][m][n] = multiplyAdd(inputs[m], weights, sums[p][m][n]);
      }
    }
  }
}

// The sums leave in rounds, each of ROUND_ROWS tiles by one fragment's channels, for all points.
const int ROUNDS_M = ROWS / ROUND_ROWS, SUM_STRIDE = MATRIX_N / 4 + 1;

void stageSums(int round) {
  UNROLL for (int n = 0; n < FRAGMENTS_N; ++n)
    UNROLL for (int row = 0; row < ROWS; row += 8)
      if (round == n * ROUNDS_M + row / ROUND_ROWS)
        UNROLL for (int p = 0; p < OWN_POINTS; ++p) {
          SumMatrix fragment = sums[p][row / MATRIX_M][n];
          int first = (subgroupIndex() * OWN_POINTS + p) * ROUND_ROWS + row % ROUND_ROWS;
          scratch[(first + ownRow()) * SUM_STRIDE + ownSlice()] =
              toPiece(row % MATRIX_M == 0 ? fragment.upper : fragment.lower);
        }
}

void storeRound(int round) {
  int firstRow = takeDigit(round, ROUNDS_M) * ROUND_ROWS;
  EACH_ITEM(ROUND_ROWS * MATRIX_N / 4 * TILE) {
    ivec4 item = pixelAt(itemOn(turn), ivec3(ROUND_ROWS, MATRIX_N / 4, TILE));
    ivec4 tile = pixelAt(firstRow + item.x, ivec3(WIDTH, HEIGHT, 1));
    ivec4 at = (firstTile + ivec4(tile.xy, 0, 0)) * ivec4(TILE, TILE, 1, 1) + ivec4(0, item.z, 0, 0);
    int slice = quotient(firstColumn + round * MATRIX_N, 4) + item.y;
    if (tile.w > 0 || slice >= OUTPUTS / 4 || !isWithin(at, RESULT))
      continue;
    storeOutputData early[TILE];
    UNROLL for (int x = 0; x < TILE; ++x)
      early[x] = storeOutputFetch(slice, ivec4(min(at.x + x, RESULT.x - 1), at.yzw));
    vec4 row[SIDE];
    UNROLL for (int term = 0; term < OUTPUT_TERMS; ++term) {
      int entry = item.z * OUTPUT_TERMS + term;
      UNROLL for (int x = 0; x < SIDE; ++x) {
        int point = OUTPUT_ROWS[entry] * SIDE + x;
        vec4 part = OUTPUT_FACTORS[entry] * pieceAt((point * ROUND_ROWS + item.x) * SUM_STRIDE + item.y);
        row[x] = term == 0 ? part : row[x] + part;
      }
    }
    transformOutput(row);
    UNROLL for (int x = 0; x < TILE; ++x)
      if (RESULT.x % TILE == 0 || at.x + x < RESULT.x)
        storeOutput(slice, at + ivec4(x, 0, 0, 0), row[x], early[x]);
  }
}

void main() {
  if (isSpareWorkgroup())
    return;
  int index = workgroupIndex();
  firstColumn = takeDigit(index, CEIL_DIV(OUTPUTS, COLUMNS)) * COLUMNS;
  const ivec3 tiles = ivec3(WIDTH, HEIGHT, 1);
  firstTile = pixelAt(index, CEIL_DIV(TILING.result, tiles)) * ivec4(tiles, 1);
  UNROLL for (int p = 0; p < OWN_POINTS; ++p)
    UNROLL for (int m = 0; m < FRAGMENTS_M; ++m)
      UNROLL for (int n = 0; n < FRAGMENTS_N; ++n)
        sums[p][m][n] = noSums();

  // Each chunk is fetched while the one before it is multiplied.
  [[dont_unroll]] for (int chunk = 0; chunk <= CHUNKS; ++chunk) {
    fetch(min(chunk, CHUNKS - 1));
    if (chunk > 0)
      multiply();
    if (chunk < CHUNKS)
      stage(chunk);
  }

  [[dont_unroll]] for (int round = 0; round < ROUNDS_M * FRAGMENTS_N; ++round) {
    barrier();
    stageSums(round);
    barrier();
    storeRound(round);
  }
}
