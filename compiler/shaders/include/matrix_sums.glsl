// How a sum gets to the thread that stores it. `dealOutput` gives a thread its run of rows and its
// vector of columns for a turn. Once all have called `shareSums`, `totalOf` gives a slice of those.
//
// The less shared memory this takes, the more workgroups fit a compute unit, and on some GPUs the more
// is left of its cache.

#if SUMS_IN_THREAD
// On scalar units, a thread knows which sums it has.

bool dealOutput(int turn, out int row, out int piece) {
  row = 8 * takeDigit(turn, 2) + ownRow();
  piece = (subgroupColumn * FRAGMENTS_N + takeDigit(turn, FRAGMENTS_N)) * 4 + ownSlice();
  row += (turn * SUBGROUPS_M + subgroupRow) * MATRIX_M;
  return true;
}

void shareSums(int round, int turn) {}

vec4 totalOf(int round, int turn, int row, int slice) {
  SumMatrix own = sums[round * ROUND_FRAGMENTS + turn / 2 / FRAGMENTS_N][turn / 2 % FRAGMENTS_N];
  return turn % 2 == 0 ? own.upper : own.lower;
}

#elif SUMS_IN_SUBGROUP
// A matrix's layout across threads is opaque, so each fragment passes through shared memory.

const int SUM_STRIDE = MATRIX_N / 4 + 1;
int ownPlace() { return subgroupIndex() * MATRIX_M * SUM_STRIDE; }

bool dealOutput(int turn, out int row, out int piece) {
  const int rows = MATRIX_M / OUTPUT_RUN, pieces = MATRIX_N / OUTPUT_LANES;
  int lane = int(gl_SubgroupInvocationID);
  row = CHANNELS_INNER != 0 ? quotient(lane, pieces) : modulo(lane, rows);
  piece = CHANNELS_INNER != 0 ? modulo(lane, pieces) : quotient(lane, rows);
  piece += (subgroupColumn * FRAGMENTS_N + takeDigit(turn, FRAGMENTS_N)) * pieces;
  row += (turn * SUBGROUPS_M + subgroupRow) * rows;
  return true;
}

void waitForSubgroup() {
  controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsShared,
                 gl_SemanticsAcquireRelease | gl_SemanticsMakeAvailable | gl_SemanticsMakeVisible);
}

void shareSums(int round, int turn) {
  // At first, other subgroups may still be reading their operands here.
  if (round + turn == 0)
    barrier();
  else
    waitForSubgroup();
  storeSums(sums[round * ROUND_FRAGMENTS + turn / FRAGMENTS_N][turn % FRAGMENTS_N], ownPlace(),
            SUM_STRIDE);
  waitForSubgroup();
}

vec4 totalOf(int round, int turn, int row, int slice) {
  return uintBitsToFloat(
      scratch[ownPlace() + modulo(row, MATRIX_M) * SUM_STRIDE + modulo(slice, MATRIX_N / 4)]);
}

#else
// A whole round passes through shared memory, where the SPLIT parts of each sum meet.

const int SUM_STRIDE = COLUMNS / 4 + 1;

bool dealOutput(int turn, out int row, out int piece) {
  return dealItem(turn, ROUND_ROWS / OUTPUT_RUN, COLUMNS / OUTPUT_LANES, OUTPUT_RUN, row, piece);
}

void shareSums(int round, int turn) {
  if (turn > 0)
    return;
  barrier();
  UNROLL for (int m = 0; m < ROUND_FRAGMENTS; ++m) {
    int row = part * ROUND_ROWS + (m * SUBGROUPS_M + subgroupRow) * MATRIX_M;
    UNROLL for (int n = 0; n < FRAGMENTS_N; ++n)
      storeSums(sums[round * ROUND_FRAGMENTS + m][n],
                row * SUM_STRIDE + (subgroupColumn * FRAGMENTS_N + n) * (MATRIX_N / 4), SUM_STRIDE);
  }
  barrier();
}

vec4 totalOf(int round, int turn, int row, int slice) {
  vec4 total = uintBitsToFloat(scratch[row * SUM_STRIDE + slice]);
  UNROLL for (int other = 1; other < SPLIT; ++other)
    total += uintBitsToFloat(scratch[(other * ROUND_ROWS + row) * SUM_STRIDE + slice]);
  return total;
}

#endif
