// Softmax, or scaling to unit variance or RMS, in three passes over a row: for its centre (the
// largest element, or the mean), for its spread about that, and for the results.

const int SUM = 0, LARGEST = 1;
vec4 combine(int how, vec4 a, vec4 b) { return how == SUM ? a + b : max(a, b); }

#include "include/rows.glsl"

#define SOFTMAX 0
#define LOG_SOFTMAX 1
#define STANDARD 2
#define RMS 3

#if CACHED
#define EACH_TURN UNROLL for (int turn = 0; turn < TURNS; ++turn)
vec4 cache[TURNS];
vec4 valueOn(int turn) { return cache[turn]; }
#else
#define EACH_TURN for (int turn = 0; turn < TURNS; ++turn)
vec4 valueOn(int turn) { return loadInput(row, itemOn(turn)); }
#endif

// `value` where the lanes exist, and else `otherwise`.
vec4 masked(vec4 value, int turn, float otherwise) {
  bvec4 exists = bvec4(laneExists(turn, 0), laneExists(turn, 1), laneExists(turn, 2),
                       laneExists(turn, 3));
  return mix(vec4(otherwise), value, exists);
}

void main() {
  placeTeam();
#if CACHED
  EACH_TURN cache[turn] = loadInput(row, itemOn(turn));
#endif

#if KIND <= LOG_SOFTMAX
  vec4 centre = vec4(-INFINITY);
  EACH_TURN centre = max(centre, masked(valueOn(turn), turn, -INFINITY));
  centre = combineRow(LARGEST, centre, true);
#elif KIND == STANDARD
  // The sum is of distances from the first element. A plain one would round the mean of a flat row,
  // and dividing by a spread near zero would blow that error up.
  vec4 first = loadInput(row, 0), centre = vec4(0);
  first = ALONG != 0 ? first.xxxx : first;
  EACH_TURN centre += masked(valueOn(turn) - first, turn, 0.0);
  centre = first + combineRow(SUM, centre, true) / float(LENGTH);
#else
  const vec4 centre = vec4(0);
#endif

  vec4 spread = vec4(0);
  EACH_TURN {
    vec4 offset = valueOn(turn) - centre;
    spread += masked(KIND <= LOG_SOFTMAX ? exp(offset) : offset * offset, turn, 0.0);
  }
  spread = combineRow(SUM, spread, true);

  EACH_TURN {
    vec4 offset = valueOn(turn) - centre;
#if KIND == SOFTMAX
    vec4 result = exp(offset) / spread;
#elif KIND == LOG_SOFTMAX
    vec4 result = offset - vec4(op_log(spread.x), op_log(spread.y), op_log(spread.z), op_log(spread.w));
#else
    vec4 result = offset * inversesqrt(spread / float(LENGTH) + intBitsToFloat(EPSILON_BITS));
#endif
    if (rowExists && laneExists(turn, 0))
      storeOutput(row, itemOn(turn), result);
  }
}
