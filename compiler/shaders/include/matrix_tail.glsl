// A window stage on the tile that the convolution has just computed, which stays in shared memory.

const int TILE_SLICES = COLUMNS / 4, TAIL_ITEMS = WIDTH * HEIGHT * TILE_SLICES;
shared vec4 tailWeights[WINDOW_TAPS * TILE_SLICES];

#if MATRIX_UNITS
const int TILE_STRIDE = 2 * (COLUMNS / 8 | 1);
shared uvec2 tile[ROWS * TILE_STRIDE];
uvec2 toTile(vec4 values) { return uvec2(packHalves(values.xy), packHalves(values.zw)); }
vec4 fromTile(uvec2 halves) { return vec4(unpackHalves(halves.x), unpackHalves(halves.y)); }
#else
const int TILE_STRIDE = TILE_SLICES | 1;
shared vec4 tile[ROWS * TILE_STRIDE];
#define toTile
#define fromTile
#endif

void keepForTail(int row, int piece, vec4 values[2]) {
  UNROLL for (int slice = 0; slice < 2; ++slice)
    tile[row * TILE_STRIDE + 2 * piece + slice] = toTile(values[slice]);
}

vec4 windowInput(int slice, ivec4 at) {
  ivec2 offset = at.xy - corner.xy;
  return fromTile(tile[(offset.y * PITCH + offset.x) * TILE_STRIDE + slice]);
}

vec4 windowWeights(int slice, int tap) { return tailWeights[tap * TILE_SLICES + slice]; }

#define WINDOW_ROWS 1
#include "include/window.glsl"

// A result that a thread computes. Its `slice` counts from the tile's first.
bool placeTail(int item, out int slice, out ivec4 at) {
  slice = takeDigit(item, 2);
  ivec4 offset = pixelAt(item, ivec3(WIDTH, HEIGHT, 1));
  slice += 2 * offset.w;
  at = resultCorner + ivec4(offset.xy, 0, 0);
  return slice < TILE_SLICES && quotient(firstColumn, 4) + slice < WINDOW_SLICES &&
         isWithin(at, WINDOW.result);
}

const int TAIL_WEIGHT_TURNS = CEIL_DIV(WINDOW_TAPS * TILE_SLICES, THREADS);
storeOutputData fetchedTailOutput;
#if WINDOW_WEIGHTED
vec4 fetchedTailWeights[TAIL_WEIGHT_TURNS];
#endif

void startTail() {
  int slice;
  ivec4 at;
  if (placeTail(threadIndex(), slice, at))
    fetchedTailOutput = storeOutputFetch(quotient(firstColumn, 4) + slice, at);
#if WINDOW_WEIGHTED
  UNROLL for (int turn = 0; turn < TAIL_WEIGHT_TURNS; ++turn) {
    int tap = turn * THREADS + threadIndex();
    slice = min(quotient(firstColumn, 4) + takeDigit(tap, TILE_SLICES), WINDOW_SLICES - 1);
    fetchedTailWeights[turn] = loadWindowWeights(slice, min(tap, WINDOW_TAPS - 1));
  }
#endif
}

void finishTail() {
#if WINDOW_WEIGHTED
  UNROLL for (int turn = 0; turn < TAIL_WEIGHT_TURNS; ++turn)
    if (turn * THREADS + threadIndex() < WINDOW_TAPS * TILE_SLICES)
      tailWeights[turn * THREADS + threadIndex()] = fetchedTailWeights[turn];
#endif
  barrier();
  [[dont_unroll]] for (int item = threadIndex(); item < TAIL_ITEMS; item += THREADS) {
    int slice;
    ivec4 at;
    if (!placeTail(item, slice, at))
      continue;
    if (TAIL_ITEMS > THREADS && item >= THREADS)
      fetchedTailOutput = storeOutputFetch(quotient(firstColumn, 4) + slice, at);
    vec4 results[1];
    slideWindow(slice, at, results);
    storeOutput(quotient(firstColumn, 4) + slice, at, results[0], fetchedTailOutput);
  }
}
