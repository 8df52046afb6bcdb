// Attention for ROWS queries of one head, which pass over the keys in chunks. Each chunk's scores
// become weights relative to the largest score so far, and the sums so far are rescaled to suit.
//
// The workgroup is SUBGROUPS_M x SUBGROUPS_N subgroups. Each computes FRAGMENTS_M x FRAGMENTS_N
// fragments of the scores, and then its share of the result's columns. In between, a TEAM of
// threads works on each row.

shared uvec4 scratch[SCRATCH_PIECES];
#include "include/fragments.glsl"

const int ROWS = FRAGMENTS_M * SUBGROUPS_M * MATRIX_M, CHUNK = FRAGMENTS_N * SUBGROUPS_N * MATRIX_N;
const int TEAM = THREADS / ROWS, OWN_SLICES = CHUNK / TEAM / 4;
const int KEY_STEPS = CEIL_DIV(KEY_DEPTH, MATRIX_K), KEY_PIECES = KEY_STEPS * FRAGMENT_PIECES;
const int VALUE_COLUMNS = CEIL_DIV(VALUE_DEPTH, MATRIX_N), VALUE_PIECES = VALUE_COLUMNS * MATRIX_N / PIECE;
const int VALUE_FRAGMENTS = CEIL_DIV(VALUE_COLUMNS, SUBGROUPS_N);

// Where things lie in `scratch`. Matrix units keep the queries in registers, and the weights
// replace the scores.
const int KEY_STRIDE = KEY_PIECES | 1, VALUE_STRIDE = VALUE_PIECES | 1;
const int SCORE_STRIDE = CHUNK / 4 + 1, WEIGHT_STRIDE = CHUNK / PIECE | 1;
const int SUM_STRIDE = VALUE_COLUMNS * MATRIX_N / 4 + 1;
const int VALUES_AT = CHUNK * KEY_STRIDE, QUERIES_AT = VALUES_AT + CHUNK * VALUE_STRIDE;
const int SCORES_AT = QUERIES_AT + (MATRIX_UNITS != 0 ? 0 : ROWS * KEY_STRIDE);

shared float factors[ROWS];
shared float teamValues[THREADS];

int head, firstQuery, subgroupRow, subgroupColumn;
SumMatrix sums[FRAGMENTS_M][VALUE_FRAGMENTS];
// Of this thread's row: the largest score, and the sum of this thread's weights.
float largest = -INFINITY, total = 0.0;

// Defines fetchNAME(first) and stageNAME(first), which bring `rows` rows of `count`, from `first`
// on, into registers and from there to `scratch`. What does not exist is zero.
#define STAGER(NAME, rows, count, pieces, depth, at, stride)                                  \
  load##NAME##Data fetched##NAME[CEIL_DIV(rows * pieces, THREADS)];                           \
  bool place##NAME(int first, int turn, out int row, out int c) {                             \
    row = turn * THREADS + threadIndex();                                                     \
    c = takeDigit(row, pieces);                                                               \
    return (rows * pieces % THREADS == 0 || row < rows) && first + row < count &&             \
           (pieces * PIECE - depth < PIECE || c * PIECE < depth);                             \
  }                                                                                           \
  void fetch##NAME(int first) {                                                               \
    int row, c;                                                                               \
    UNROLL for (int turn = 0; turn < CEIL_DIV(rows * pieces, THREADS); ++turn)                \
      fetched##NAME[turn] = place##NAME(first, turn, row, c)                                  \
                                ? load##NAME##Fetch(head, first + row, c)                     \
                                : load##NAME##Nothing;                                        \
  }                                                                                           \
  void stage##NAME(int first) {                                                               \
    int row, c;                                                                               \
    UNROLL for (int turn = 0; turn < CEIL_DIV(rows * pieces, THREADS); ++turn) {              \
      uvec4 piece = uvec4(0);                                                                 \
      if (place##NAME(first, turn, row, c) || load##NAME##IsCopy)                             \
        piece = toPiece(load##NAME(head, first + row, c, fetched##NAME[turn]));               \
      if (rows * pieces % THREADS == 0 || row < rows)                                         \
        scratch[at + row * stride + c] = piece;                                               \
    }                                                                                         \
  }
STAGER(Queries, ROWS, QUERIES, KEY_PIECES, KEY_DEPTH, QUERIES_AT, KEY_STRIDE)
STAGER(Keys, CHUNK, KEYS, KEY_PIECES, KEY_DEPTH, 0, KEY_STRIDE)
STAGER(Values, CHUNK, KEYS, VALUE_PIECES, VALUE_DEPTH, VALUES_AT, VALUE_STRIDE)

int firstRow(int m) { return (subgroupRow * FRAGMENTS_M + m) * MATRIX_M; }

InputMatrix stagedQueries(int m, int step) {
  return loadInputs(QUERIES_AT + firstRow(m) * KEY_STRIDE + step * FRAGMENT_PIECES, KEY_STRIDE);
}

#if MATRIX_UNITS
#define EACH_STEP(count) EACH(step, count)
InputMatrix heldQueries[FRAGMENTS_M][KEY_STEPS];
#define QUERY_FRAGMENT(m, step) heldQueries[m][step]
#else
#define EACH_STEP(count) [[dont_unroll]] for (int step = 0; step < count; ++step)
#define QUERY_FRAGMENT stagedQueries
#endif

void computeScores() {
  SumMatrix scores[FRAGMENTS_M][FRAGMENTS_N];
  int firstKey = subgroupColumn * FRAGMENTS_N * MATRIX_N;
  UNROLL for (int m = 0; m < FRAGMENTS_M; ++m)
    UNROLL for (int n = 0; n < FRAGMENTS_N; ++n)
      scores[m][n] = noSums();
  EACH_STEP(KEY_STEPS) {
    UNROLL for (int n = 0; n < FRAGMENTS_N; ++n) {
      WeightMatrix keys =
          loadWeightColumns((firstKey + n * MATRIX_N) * KEY_STRIDE + step * FRAGMENT_PIECES, KEY_STRIDE);
      UNROLL for (int m = 0; m < FRAGMENTS_M; ++m)
        scores[m][n] = multiplyAdd(QUERY_FRAGMENT(m, step), keys, scores[m][n]);
    }
  }
  barrier();
  UNROLL for (int m = 0; m < FRAGMENTS_M; ++m)
    UNROLL for (int n = 0; n < FRAGMENTS_N; ++n)
      storeSums(scores[m][n], SCORES_AT + firstRow(m) * SCORE_STRIDE + (firstKey + n * MATRIX_N) / 4,
                SCORE_STRIDE);
}

// Turns the scores of the keys from `first` on into weights, and says how to rescale each row.
void weighScores(int first) {
  int row = modulo(threadIndex(), ROWS), firstSlice = quotient(threadIndex(), ROWS) * OWN_SLICES;
  vec4 own[OWN_SLICES];
  UNROLL for (int s = 0; s < OWN_SLICES; ++s)
    own[s] = passScores(head, min(firstQuery + row, QUERIES - 1),
                        min(quotient(first, 4) + firstSlice + s, (KEYS - 1) / 4),
                        uintBitsToFloat(scratch[SCORES_AT + row * SCORE_STRIDE + firstSlice + s]));
  if (KEYS % CHUNK != 0 && first + CHUNK > KEYS)
    UNROLL for (int key = 0; key < 4 * OWN_SLICES; ++key)
      own[key / 4][key % 4] = first + 4 * firstSlice + key < KEYS ? own[key / 4][key % 4] : -INFINITY;

  vec4 most = own[0];
  UNROLL for (int s = 1; s < OWN_SLICES; ++s)
    most = max(most, own[s]);
  teamValues[threadIndex()] = max(max(most.x, most.y), max(most.z, most.w));
  barrier();
  float before = largest;
  UNROLL for (int member = 0; member < TEAM; ++member)
    largest = max(largest, teamValues[member * ROWS + row]);
  // While every key so far is masked, the weights must be 0 and not NaN.
  float centre = largest == -INFINITY ? 0.0 : largest, factor = exp(before - centre);
  if (threadIndex() < ROWS)
    factors[row] = factor;

  vec4 added = vec4(0);
  UNROLL for (int s = 0; s < OWN_SLICES; ++s)
    added += own[s] = exp(own[s] - centre);
  total = total * factor + (added.x + added.y + added.z + added.w);
  UNROLL for (int s = 0; s < OWN_SLICES; s += PIECE / 4)
    scratch[SCORES_AT + row * WEIGHT_STRIDE + quotient(firstSlice + s, PIECE / 4)] = PIECE_OF(own, s);
}

// Subgroups beyond the result's last column compute that one again.
int valueColumn(int n) { return min(subgroupColumn * VALUE_FRAGMENTS + n, VALUE_COLUMNS - 1) * MATRIX_N; }

void addValues() {
  UNROLL for (int m = 0; m < FRAGMENTS_M; ++m)
    SCALE_ROWS(sums[m], factors, firstRow(m))
  EACH_STEP(CHUNK / MATRIX_K) {
    InputMatrix weights[FRAGMENTS_M];
    UNROLL for (int m = 0; m < FRAGMENTS_M; ++m)
      weights[m] = loadInputs(SCORES_AT + firstRow(m) * WEIGHT_STRIDE + step * FRAGMENT_PIECES, WEIGHT_STRIDE);
    UNROLL for (int n = 0; n < VALUE_FRAGMENTS; ++n) {
      WeightMatrix values = loadWeightRows(
          VALUES_AT + step * MATRIX_K * VALUE_STRIDE + quotient(valueColumn(n), PIECE), VALUE_STRIDE);
      UNROLL for (int m = 0; m < FRAGMENTS_M; ++m)
        sums[m][n] = multiplyAdd(weights[m], values, sums[m][n]);
    }
  }
}

void finish() {
  teamValues[threadIndex()] = total;
  UNROLL for (int n = 0; n < VALUE_FRAGMENTS; ++n)
    if (subgroupColumn * VALUE_FRAGMENTS + n < VALUE_COLUMNS)
      UNROLL for (int m = 0; m < FRAGMENTS_M; ++m)
        storeSums(sums[m][n], firstRow(m) * SUM_STRIDE + quotient(valueColumn(n), 4), SUM_STRIDE);
  barrier();
  const int vectors = CEIL_DIV(VALUE_DEPTH, 8);
  [[dont_unroll]] for (int item = threadIndex(); item < ROWS * vectors; item += THREADS) {
    int row = quotient(item, vectors), c = modulo(item, vectors);
    if (firstQuery + row >= QUERIES)
      break;
    float divisor = 0.0;
    UNROLL for (int member = 0; member < TEAM; ++member)
      divisor += teamValues[member * ROWS + row];
    vec4 results[2];
    UNROLL for (int s = 0; s < 2; ++s)
      results[s] = divisor > 0.0 ? uintBitsToFloat(scratch[row * SUM_STRIDE + 2 * c + s]) / divisor
                                 : vec4(ZEROES_NAN != 0 ? 0.0 : NAN);
    storeOutput(head, firstQuery + row, c, results);
  }
}

void main() {
  if (isSpareWorkgroup())
    return;
  head = workgroupIndex();
  firstQuery = takeDigit(head, CEIL_DIV(QUERIES, ROWS)) * ROWS;
  subgroupRow = subgroupIndex();
  subgroupColumn = takeDigit(subgroupRow, SUBGROUPS_N);

  fetchQueries(firstQuery);
  fetchKeys(0);
  stageQueries(firstQuery);
  stageKeys(0);
  barrier();
#if MATRIX_UNITS
  UNROLL for (int m = 0; m < FRAGMENTS_M; ++m)
    EACH_STEP(KEY_STEPS) heldQueries[m][step] = stagedQueries(m, step);
#endif
  UNROLL for (int m = 0; m < FRAGMENTS_M; ++m)
    UNROLL for (int n = 0; n < VALUE_FRAGMENTS; ++n)
      sums[m][n] = noSums();

  [[dont_unroll]] for (int first = 0; first < KEYS; first += CHUNK) {
    fetchValues(first);
    if (KEYS > CHUNK)
      fetchKeys(first + CHUNK);
    computeScores();
    barrier();
    weighScores(first);
    stageValues(first);
    if (KEYS > CHUNK)
      stageKeys(first + CHUNK);
    barrier();
    if (subgroupColumn * VALUE_FRAGMENTS < VALUE_COLUMNS)
      addValues();
  }
  barrier();
  finish();
}
