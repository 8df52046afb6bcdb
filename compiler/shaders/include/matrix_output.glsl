// The sums' way out. A matrix's layout across threads is opaque, so they pass through shared memory,
// ROUND_FRAGMENTS rows of fragments at a time. A thread then adds up the parts of eight channels.

const int ROUND_ROWS = ROUND_FRAGMENTS * SUBGROUPS_M * MATRIX_M, SUM_STRIDE = COLUMNS / 4 + 1;
const int OUTPUT_TURNS = CEIL_DIV(ROUND_ROWS * COLUMNS / 8, THREADS);
// With registers to spare, the bias and any residual are fetched before the products start.
const bool FETCH_EARLY = FRAGMENTS_M * FRAGMENTS_N <= 4 && OUTPUT_TURNS <= 2;

#if TAIL
#include "include/matrix_tail.glsl"
#define OutputData passOutputData
#define fetchOutputData passOutputFetch
#else
#define OutputData storeOutputData
#define fetchOutputData storeOutputFetch
#endif

OutputData fetchedOutput[OUTPUT_TURNS];

bool placeOutput(int round, int turn, out int row, out int piece, out int o, out ivec4 at) {
  bool dealt = dealItem(turn, ROUND_ROWS, COLUMNS / 8, row, piece);
  bool hasPixel = pixelOfRow(round * ROUND_ROWS + row, at);
  o = quotient(firstColumn, 8) + piece;
  return dealt && hasPixel && (OUTPUTS % COLUMNS == 0 || o < CEIL_DIV(OUTPUTS, 8));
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
    if (round > 0)
      barrier();
    UNROLL for (int m = 0; m < ROUND_FRAGMENTS; ++m) {
      int row = part * ROUND_ROWS + (m * SUBGROUPS_M + subgroupRow) * MATRIX_M;
      UNROLL for (int n = 0; n < FRAGMENTS_N; ++n)
        storeSums(sums[round * ROUND_FRAGMENTS + m][n],
                  row * SUM_STRIDE + (subgroupColumn * FRAGMENTS_N + n) * (MATRIX_N / 4), SUM_STRIDE);
    }
    barrier();

    UNROLL for (int turn = 0; turn < OUTPUT_TURNS; ++turn) {
      int row, piece, o;
      ivec4 at;
      if (!placeOutput(round, turn, row, piece, o, at))
        continue;
      vec4 total[2];
      UNROLL for (int slice = 0; slice < 2; ++slice) {
        int first = row * SUM_STRIDE + 2 * piece + slice;
        total[slice] = uintBitsToFloat(scratch[first]);
        UNROLL for (int other = 1; other < SPLIT; ++other)
          total[slice] += uintBitsToFloat(scratch[first + other * ROUND_ROWS * SUM_STRIDE]);
      }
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
