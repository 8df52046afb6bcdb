// The transforms of F(TILE, 3), into the Winograd domain or out of it. A thread transforms four
// channels of one tile, along its columns and then along its rows.
#include "include/sliding.glsl"
#include "include/winograd.glsl"

#if INWARD
#define transform transformInput
#else
#define transform transformOutput
#endif

void main() {
  ivec4 tile = pixelAt(globalIndex(), TILING.result);
  int slice = takeDigit(tile.w, SLICES);
  if (tile.w >= TILING.batch)
    return;
  ivec4 corner = sourceOf(TILING, tile, 0);

  vec4 columns[SIDE][SIDE];
  UNROLL for (int x = 0; x < SIDE; ++x) {
    UNROLL for (int y = 0; y < SIDE; ++y) {
#if INWARD
      ivec4 at = corner + ivec4(x, y, 0, 0);
      vec4 value = accessMap(slice, clampTo(at, TILING.source));
      columns[x][y] = isWithin(at, TILING.source) ? value : vec4(0);
#else
      columns[x][y] = accessDomain(y * SIDE + x, slice, tile);
#endif
    }
    transform(columns[x]);
  }

  const int results = INWARD != 0 ? SIDE : TILE;
  UNROLL for (int y = 0; y < results; ++y) {
    vec4 row[SIDE];
    UNROLL for (int x = 0; x < SIDE; ++x)
      row[x] = columns[x][y];
    transform(row);
    UNROLL for (int x = 0; x < results; ++x) {
#if INWARD
      accessDomain(y * SIDE + x, slice, tile, row[x]);
#else
      if (isWithin(corner + ivec4(x, y, 0, 0), TILING.source))
        accessMap(slice, corner + ivec4(x, y, 0, 0), row[x]);
#endif
    }
  }
}
