// The sums' way out, ROUND_FRAGMENTS rows of fragments at a time. In each turn of a round, a thread
// stores OUTPUT_LANES channels of OUTPUT_RUN neighbouring pixels.

const int ROUND_ROWS = ROUND_FRAGMENTS * SUBGROUPS_M * MATRIX_M;
const int OWN_VECTORS = OUTPUT_RUN * OUTPUT_LANES / 4;
const int OUTPUT_TURNS = CEIL_DIV(ROUND_ROWS * COLUMNS / 4 / OWN_VECTORS, THREADS);
// With registers to spare, the bias and any residual are fetched before the products start.
const bool FETCH_EARLY = FRAGMENTS_M * FRAGMENTS_N <= 4 && OUTPUT_TURNS * OWN_VECTORS <= 4;

#if TAIL
#include "include/matrix_tail.glsl"
#define OutputData passOutputData
#define fetchOutputData passOutputFetch
#else
#define OutputData storeOutputData
#define fetchOutputData storeOutputFetch
#endif

OutputData fetchedOutput[OUTPUT_TURNS];

#include "include/matrix_sums.glsl"

bool placeOutput(int round, int turn, out int row, out int piece, out int o, out ivec4 at) {
  bool dealt = dealOutput(turn, row, piece);
  row *= OUTPUT_RUN;
  bool hasPixel = pixelOfRow(round * ROUND_ROWS + row, at);
  at.x = quotient(at.x, OUTPUT_RUN);
  o = quotient(firstColumn, OUTPUT_LANES) + piece;
  return dealt && hasPixel && (OUTPUTS % COLUMNS == 0 || o < CEIL_DIV(OUTPUTS, OUTPUT_LANES));
}

void fetchOutput(int round) {
  UNROLL for (int turn = 0; turn < OUTPUT_TURNS; ++turn) {
    int row, piece, o;
    ivec4 at;
    if (placeOutput(round, turn, row, piece, o, at))
      fetchedOutput[turn] = fetchOutputData(group, o, at);
  }
}

void startOutput() {
  if (FETCH_EARLY)
    fetchOutput(0);
#if TAIL
  startTail();
#endif
}

void finishOutput() {
  UNROLL for (int round = 0; round < FRAGMENTS_M / ROUND_FRAGMENTS; ++round) {
    if (round > 0 || !FETCH_EARLY)
      fetchOutput(round);
    UNROLL for (int turn = 0; turn < OUTPUT_TURNS; ++turn) {
      shareSums(round, turn);
      int row, piece, o;
      ivec4 at;
      if (!placeOutput(round, turn, row, piece, o, at))
        continue;
#if OUTPUT_RUN > 1
      vec4 left = totalOf(round, turn, row, piece), right = totalOf(round, turn, row + 1, piece);
      vec4 total[2] = {vec4(left.xy, right.xy).xzyw, vec4(left.zw, right.zw).xzyw};
#elif OUTPUT_LANES == 8
      vec4 total[2] = {totalOf(round, turn, row, 2 * piece), totalOf(round, turn, row, 2 * piece + 1)};
#else
      vec4 total = totalOf(round, turn, row, piece);
#endif
#if TAIL
      keepForTail(round * ROUND_ROWS + row, piece, passOutput(group, o, at, total, fetchedOutput[turn]));
#else
      storeOutput(group, o, at, total, fetchedOutput[turn]);
#endif
    }
  }
#if TAIL
  finishTail();
#endif
}
