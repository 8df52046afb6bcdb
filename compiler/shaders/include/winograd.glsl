// The transforms of F(TILE, 3) along one axis, for the points 0, 1, -1, (2, -2) and infinity.

const int SIDE = TILE + 2;

// Multiplies by B^T.
void transformInput(inout vec4 v[SIDE]) {
#if TILE == 2
  v = vec4[](v[0] - v[2], v[1] + v[2], v[2] - v[1], v[1] - v[3]);
#else
  vec4 even1 = v[4] - 4.0 * v[2], odd1 = v[3] - 4.0 * v[1];
  vec4 even2 = v[4] - v[2], odd2 = 2.0 * (v[3] - v[1]);
  v = vec4[](4.0 * v[0] - 5.0 * v[2] + v[4], even1 + odd1, even1 - odd1, even2 + odd2,
             even2 - odd2, 4.0 * v[1] - 5.0 * v[3] + v[5]);
#endif
}

// Multiplies by A^T, which leaves TILE results.
void transformOutput(inout vec4 v[SIDE]) {
#if TILE == 2
  v = vec4[](v[0] + v[1] + v[2], v[1] - v[2] - v[3], v[2], v[3]);
#else
  vec4 even1 = v[1] + v[2], odd1 = v[1] - v[2], even2 = v[3] + v[4], odd2 = v[3] - v[4];
  v = vec4[](v[0] + even1 + even2, odd1 + 2.0 * odd2, even1 + 4.0 * even2,
             odd1 + 8.0 * odd2 + v[5], v[4], v[5]);
#endif
}
