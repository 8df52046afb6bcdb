// The weights' way into fragments. Step s of a chunk is tap s / DEPTH of a patch.

#if STREAM

WeightMatrix streamed[BATCH][STEPS][FRAGMENTS_N];

WeightMatrix streamFragment(int n, int chunk, int step) {
  int tap, c;
  // Past the end of K the input is zero, so any weights will do.
  if (!placeAlongK(chunk, part * DEPTH + step % DEPTH, DEPTH * SPLIT, TAP_VECTORS / FRAGMENT_PIECES,
                   tap, c))
    tap = c = 0;
  int o = quotient(firstColumn, MATRIX_N) + subgroupColumn * FRAGMENTS_N + n;
  if (OUTPUTS % COLUMNS != 0)
    o = min(o, (OUTPUTS - 1) / MATRIX_N);
  WeightMatrix fragment;
  coopMatLoad(fragment, locateWeightsBuffer, locateWeights(group, o, tap + step / DEPTH, c),
              FRAGMENT_PIECES, gl_CooperativeMatrixLayoutColumnMajor);
  return fragment;
}

void fetchWeights(int firstChunk) {
  UNROLL for (int slot = 0; slot < BATCH; ++slot)
    UNROLL for (int step = 0; step < STEPS; ++step)
      UNROLL for (int n = 0; n < FRAGMENTS_N; ++n)
        streamed[slot][step][n] = streamFragment(n, firstChunk + slot, step);
}

void stageWeights(int slot, int chunk) {}

WeightMatrix weightFragment(int slot, int n, int step) { return streamed[slot][step][n]; }

#else

const int WEIGHT_ITEMS = COLUMNS * PIECES * INNER_TAPS;
const int WEIGHT_TURNS = CEIL_DIV(WEIGHT_ITEMS, THREADS);
loadWeightsData fetchedWeights[BATCH][WEIGHT_TURNS][CALLS];

// An item's column, and its piece of that. A fragment is contiguous in memory, and eight
// neighbouring columns lie in different banks.
ivec2 dealWeights(int item) {
  int column = takeDigit(item, 8), piece = takeDigit(item, FRAGMENT_PIECES);
  column += 8 * takeDigit(item, COLUMNS / 8);
  return ivec2(column, piece + item * FRAGMENT_PIECES);
}

// Where a vector of a staged column comes from, unless it is padding.
bool placeWeights(int chunk, int item, int call, out int o, out int tap, out int c) {
  ivec2 place = dealWeights(item);
  o = firstColumn + place.x;
  bool exists = placeVector(chunk, takeDigit(place.y, PIECES), call, tap, c);
  tap += PATCH != 0 ? place.y : 0;
  return (WEIGHT_ITEMS % THREADS == 0 || item < WEIGHT_ITEMS) && exists &&
         (OUTPUTS % COLUMNS == 0 || o < OUTPUTS);
}

void fetchWeights(int firstChunk) {
  UNROLL for (int slot = 0; slot < BATCH; ++slot) {
    UNROLL for (int turn = 0; turn < WEIGHT_TURNS; ++turn) {
      int o, tap, c;
      UNROLL for (int call = 0; call < CALLS; ++call)
        fetchedWeights[slot][turn][call] =
            placeWeights(firstChunk + slot, turn * THREADS + threadIndex(), call, o, tap, c)
                ? loadWeightsFetch(group, o, tap, c)
                : loadWeightsNothing;
    }
  }
}

void stageWeights(int slot, int chunk) {
  UNROLL for (int turn = 0; turn < WEIGHT_TURNS; ++turn) {
    int item = turn * THREADS + threadIndex(), o, tap, c;
    uvec4 value = uvec4(0);
    UNROLL for (int call = 0; call < CALLS; ++call)
      if (placeWeights(chunk, item, call, o, tap, c) || loadWeightsIsCopy)
        PUT_VECTOR(value, call, loadWeights(group, o, tap, c, fetchedWeights[slot][turn][call]));
    if ((turn + 1) * THREADS <= WEIGHT_ITEMS || item < WEIGHT_ITEMS)
      scratch[INPUT_PIECES + dealWeights(item).x * WEIGHT_STRIDE + dealWeights(item).y] = value;
  }
}

WeightMatrix weightFragment(int slot, int n, int step) {
  int column = (subgroupColumn * FRAGMENTS_N + n) * MATRIX_N;
  int piece = quotient(step, DEPTH) * PIECES + (part * DEPTH + modulo(step, DEPTH)) * FRAGMENT_PIECES;
  return loadWeightColumns(INPUT_PIECES + column * WEIGHT_STRIDE + piece, WEIGHT_STRIDE);
}

#endif
