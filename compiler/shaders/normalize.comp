// Softmax, or scaling to unit variance or RMS. It MEASURES a row's centre (the largest element, or the
// mean) and its spread about that, and then RESCALES it. Where rows are divided into runs, those are
// two kernels. A thread has BATCH vectors in registers at a time. If that is all, the row is HELD.
// Otherwise each batch is measured about its own centre, and these moments merge without cancellation.

const int SUM = 0, LARGEST = 1;
vec4 combine(int how, vec4 a, vec4 b) { return how == SUM ? a + b : max(a, b); }

#include "include/rows.glsl"

#define SOFTMAX 0
#define LOG_SOFTMAX 1
#define STANDARD 2
#define RMS 3

#define EACH_STEP EACH(step, BATCH)
#define EACH_LANE EACH(lane, 4)

struct Moments {
  vec4 count, centre, spread;
};

// The centre of no elements. That of a softmax is finite, so that two of them have a distance.
const vec4 NO_CENTRE = vec4(KIND <= LOG_SOFTMAX ? -3.402823466e38 : 0.0);

vec4 values[BATCH];
// A mean is of distances from the row's first element. A plain one would round that of a flat row,
// and dividing by a spread near zero would blow the error up.
vec4 origin;

void loadBatch(int start) {
#if INTERLEAVED
  EACH_STEP EACH_LANE values[step][lane] = loadInput(row, itemOn(start + step, lane));
#else
  EACH_STEP values[step] = loadInput(row, itemOn(start + step, 0));
#endif
}

// `value` where the lanes exist, and else `otherwise`.
vec4 masked(vec4 value, int turn, float otherwise) {
  bvec4 exists = bvec4(laneExists(turn, 0), laneExists(turn, 1), laneExists(turn, 2),
                       laneExists(turn, 3));
  return mix(vec4(otherwise), value, exists);
}

Moments measureBatch(int start) {
  Moments m = Moments(vec4(HELD != 0 ? LENGTH : 0), NO_CENTRE, vec4(0));
#if KIND <= LOG_SOFTMAX
  EACH_STEP m.centre = max(m.centre, masked(values[step], start + step, -INFINITY));
  if (HELD != 0)
    m.centre = combineRow(LARGEST, m.centre, true);
#elif KIND == STANDARD
  EACH_STEP m.centre += masked(values[step] - origin, start + step, 0.0);
  if (HELD != 0)
    m.centre = combineRow(SUM, m.centre, true);
  else
    EACH_STEP m.count += masked(vec4(1), start + step, 0.0);
  m.centre /= max(m.count, 1.0);
#endif
  EACH_STEP {
    vec4 offset = values[step] - origin - m.centre;
    m.spread += masked(KIND <= LOG_SOFTMAX ? exp(offset) : offset * offset, start + step, 0.0);
  }
  if (HELD != 0)
    m.spread = combineRow(SUM, m.spread, true);
  return m;
}

vec4 spreadAbout(Moments m, vec4 centre) {
  vec4 offset = m.centre - centre;
  return KIND <= LOG_SOFTMAX ? m.spread * exp(offset) : m.spread + m.count * offset * offset;
}

Moments merge(Moments a, Moments b) {
  vec4 count = a.count + b.count;
  vec4 centre = KIND <= LOG_SOFTMAX ? max(a.centre, b.centre)
                                    : mix(a.centre, b.centre, b.count / max(count, 1.0));
  return Moments(count, centre, spreadAbout(a, centre) + spreadAbout(b, centre));
}

Moments mergeRow(Moments m) {
  vec4 count = vec4(LENGTH), centre = NO_CENTRE;
#if KIND <= LOG_SOFTMAX
  centre = combineRow(LARGEST, m.centre, true);
#elif KIND == STANDARD
  if (RESCALES == 0)
    count = combineRow(SUM, m.count, true);
  centre = combineRow(SUM, m.count * m.centre, true) / max(count, 1.0);
#endif
  return Moments(count, centre, combineRow(SUM, spreadAbout(m, centre), true));
}

#if !MEASURES
Moments loadMoments(int run) {
#if ALONG
  return Moments(vec4(loadMoment(row, 0, run), 0, 0, 0), vec4(loadMoment(row, 1, run)),
                 vec4(loadMoment(row, 2, run), 0, 0, 0));
#else
  return Moments(loadMoment(row, 0, run), loadMoment(row, 1, run), loadMoment(row, 2, run));
#endif
}
#endif

#if RESCALES
void storeBatch(int start, Moments m) {
  vec4 factor = vec4(0);
#if KIND == SOFTMAX
  // In a row of one, a driver would take e * (1 / e) for 1, even where e is zero or NaN.
  precise vec4 inverse = 1.0 / m.spread;
  factor = inverse;
#elif KIND == LOG_SOFTMAX
  EACH_LANE factor[lane] = op_log(m.spread[ALONG != 0 ? 0 : lane]);
#else
  factor = inversesqrt(m.spread / float(LENGTH) + intBitsToFloat(EPSILON_BITS));
#endif
  EACH_STEP {
    int turn = start + step;
    vec4 offset = values[step] - origin - m.centre;
    vec4 result = KIND == SOFTMAX       ? exp(offset) * factor
                  : KIND == LOG_SOFTMAX ? offset - factor
                                        : offset * factor;
#if INTERLEAVED
    EACH_LANE if (rowExists && laneExists(turn, lane))
      storeOutput(row, itemOn(turn, lane), result[lane]);
#else
    if (rowExists && laneExists(turn, 0))
      storeOutput(row, itemOn(turn, 0), result);
#endif
  }
}
#endif

// Runs `code` for a batch. Testing each single element would keep loads from overlapping.
#if INTERLEAVED && RUNS > 1
#define ON_BATCH(start, code)                                              \
  if (placeOn(start, 0) >= 0 && placeOn(start + BATCH - 1, 3) < ITEMS) {   \
    isInside = true;                                                       \
    code;                                                                  \
    isInside = false;                                                      \
  } else {                                                                 \
    code;                                                                  \
  }
#else
#define ON_BATCH(start, code) { code; }
#endif

void main() {
  // A second reading goes backwards, so that it starts with what the cache still holds.
  placeTeam(MEASURES == 0);
  origin = KIND == STANDARD ? vec4(loadInput(row, 0)) : vec4(0);
  origin = ALONG != 0 ? origin.xxxx : origin;

#if HELD
  loadBatch(0);
  Moments m = measureBatch(0);
#else
  Moments m = Moments(vec4(0), NO_CENTRE, vec4(0));
#if MEASURES
  [[dont_unroll]] for (int start = 0; start < TURNS; start += BATCH) {
    Moments batch;
    ON_BATCH(start, loadBatch(start); batch = measureBatch(start))
    m = merge(m, batch);
  }
#else
  ON_BATCH(TURNS - BATCH, loadBatch(TURNS - BATCH))
  for (int other = member; other < RUNS; other += TEAM)
    m = merge(m, loadMoments(other));
#endif
  m = mergeRow(m);
#endif

#if RESCALES && TURNS == BATCH
  ON_BATCH(0, storeBatch(0, m))
#elif RESCALES
  [[dont_unroll]] for (int start = TURNS - BATCH; start >= 0; start -= BATCH)
    ON_BATCH(start, if (start < TURNS - BATCH) loadBatch(start); storeBatch(start, m))
#else
  vec4 moments[3] = {m.count, m.centre, m.spread};
  if (rowExists && member == 0)
    UNROLL for (int which = 0; which < 3; ++which)
#if ALONG
      storeMoment(row, which, run, moments[which].x);
#else
      storeMoment(row, which, run, moments[which]);
#endif
#endif
}
