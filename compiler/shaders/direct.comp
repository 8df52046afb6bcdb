// Direct convolution. A thread computes SLICES slices, of four channels each, for PIXELS pixels.
//
// Thirty-two threads lie on a grid of 8 x 4 pixels, or under LINEAR on consecutive pixels, which
// wastes none of them on a small or odd map. A workgroup is SPLIT such sets, which each sum a share
// of the input channels. Under STAGED it reads the weights through shared memory.
//
// Under COLUMN a thread's pixels lie one below the other, and their windows share each load.
#include "include/sliding.glsl"

const int INPUT_SLICES = CEIL_DIV(INPUTS, 4), OUTPUT_SLICES = CEIL_DIV(OUTPUTS, 4);
const int LAYERS = OUTPUT_SLICES / SLICES;

int group, firstSlice;
ivec4 at[PIXELS];
bool exists[PIXELS];
VECTOR sums[PIXELS][SLICES];

void placeThread(int lane) {
#if COLUMN
  const ivec3 tile = ivec3(1, PIXELS, 1), columns = CEIL_DIV(CONV.result, tile);
  int layer = workgroupIndex() * 32 + lane;
  ivec4 top = pixelAt(takeDigit(layer, CONV.batch * VOLUME(columns)), columns) * ivec4(tile, 1);
  UNROLL for (int p = 0; p < PIXELS; ++p) {
    exists[p] = top.y + p < CONV.result.y && layer < LAYERS * GROUPS;
    at[p] = clampTo(top + ivec4(0, p, 0, 0), CONV.result);
  }
  layer = min(layer, LAYERS * GROUPS - 1);
#elif LINEAR
  const int pixels = CONV.batch * VOLUME(CONV.result), runs = CEIL_DIV(pixels, PIXELS);
  int layer = workgroupIndex() * 32 + lane;
  int run = takeDigit(layer, runs);
  UNROLL for (int p = 0; p < PIXELS; ++p) {
    exists[p] = run + p * runs < pixels && layer < LAYERS * GROUPS;
    at[p] = pixelAt(min(run + p * runs, pixels - 1), CONV.result);
  }
  layer = min(layer, LAYERS * GROUPS - 1);
#else
  const ivec3 tile = ivec3(8, 4 * PIXELS, 1);
  int index = workgroupIndex();
  int layer = takeDigit(index, LAYERS * GROUPS);
  ivec4 corner = pixelAt(index, CEIL_DIV(CONV.result, tile)) * ivec4(tile, 1);
  UNROLL for (int p = 0; p < PIXELS; ++p) {
    ivec4 pixel = corner + ivec4(lane & 7, (lane >> 3) + 4 * p, 0, 0);
    exists[p] = isWithin(pixel, CONV.result);
    at[p] = clampTo(pixel, CONV.result);
  }
#endif
  firstSlice = takeDigit(layer, LAYERS) * SLICES;
  group = layer;
}

#if STAGED
shared VECTOR staged[STAGED_SLICES * SLICES][4];

// Stages the weights for input slices from `first` on.
void stageWeights(int tap, int first) {
  barrier();
  int c = first + quotient(threadIndex(), SLICES);
  if (threadIndex() < STAGED_SLICES * SLICES && c < INPUT_SLICES)
    staged[threadIndex()] = loadWeights(group, firstSlice + modulo(threadIndex(), SLICES), tap, c);
  barrier();
}
#endif

VECTOR weigh(VECTOR total, VECTOR x, VECTOR w[4]) {
  UNROLL for (int i = 0; i < min(INPUTS, 4); ++i)
    total += x[i] * VECTOR(w[0][i], w[1][i], w[2][i], w[3][i]);
  return total;
}

#if COLUMN
// Adds the column of the window that starts at `tap`, for input slice `c`.
void accumulateColumn(int tap, int c) {
  const int reach = PIXELS - 1 + CONV.size.y;
  ivec4 top = sourceOf(CONV, at[0], tap);
  VECTOR x[reach];
  UNROLL for (int row = 0; row < reach; ++row) {
    ivec4 from = top + ivec4(0, row, 0, 0);
    x[row] = loadInput(group, c, clampTo(from, CONV.source));
    x[row] = isInSource(CONV, from) ? x[row] : VECTOR(0);
  }
  UNROLL for (int row = 0; row < CONV.size.y; ++row)
    UNROLL for (int s = 0; s < SLICES; ++s) {
      VECTOR w[4] = loadWeights(group, firstSlice + s, tap + row * CONV.size.x, c);
      UNROLL for (int p = 0; p < PIXELS; ++p)
        sums[p][s] = weigh(sums[p][s], x[p + row], w);
    }
}
#endif

void accumulate(int tap, int part) {
  ivec4 from[PIXELS];
  bool inside[PIXELS];
  UNROLL for (int p = 0; p < PIXELS; ++p) {
    from[p] = sourceOf(CONV, at[p], tap);
    inside[p] = isInSource(CONV, from[p]);
    from[p] = clampTo(from[p], CONV.source);
  }
  for (int step = 0; step < CEIL_DIV(INPUT_SLICES, SPLIT); ++step) {
    int c = step * SPLIT + part;
    if (INPUT_SLICES % SPLIT != 0 && c >= INPUT_SLICES)
      break;
#if STAGED
    if (modulo(c, STAGED_SLICES) == 0)
      stageWeights(tap, c);
#endif
    VECTOR x[PIXELS];
    UNROLL for (int p = 0; p < PIXELS; ++p) {
      x[p] = loadInput(group, c, from[p]);
      x[p] = inside[p] ? x[p] : VECTOR(0);
    }
    UNROLL for (int s = 0; s < SLICES; ++s) {
#if STAGED
      VECTOR w[4] = staged[modulo(c, STAGED_SLICES) * SLICES + s];
#else
      VECTOR w[4] = loadWeights(group, firstSlice + s, tap, c);
#endif
      UNROLL for (int p = 0; p < PIXELS; ++p)
        sums[p][s] = weigh(sums[p][s], x[p], w);
    }
  }
}

#if SPLIT > 1
shared VECTOR partial[SLICES][THREADS];
#endif

void main() {
  if (isSpareWorkgroup())
    return;
  int lane = threadIndex() & 31, part = SPLIT > 1 ? threadIndex() >> 5 : 0;
  placeThread(lane);
  UNROLL for (int p = 0; p < PIXELS; ++p)
    UNROLL for (int s = 0; s < SLICES; ++s)
      sums[p][s] = VECTOR(0);

#if COLUMN
  [[dont_unroll]] for (int c = part; c < INPUT_SLICES; c += SPLIT)
    [[dont_unroll]] for (int first = 0; first < CONV_TAPS; first += CONV.size.x * CONV.size.y)
      [[dont_unroll]] for (int tap = first; tap < first + CONV.size.x; ++tap)
        accumulateColumn(tap, c);
#else
  for (int tap = 0; tap < CONV_TAPS; ++tap)
    accumulate(tap, part);
#endif

  UNROLL for (int p = 0; p < PIXELS; ++p) {
#if SPLIT > 1
    barrier();
    UNROLL for (int s = 0; s < SLICES; ++s)
      partial[s][threadIndex()] = sums[p][s];
    barrier();
    for (int s = part; s < SLICES; s += SPLIT) {
      VECTOR total = VECTOR(0);
      UNROLL for (int other = 0; other < SPLIT; ++other)
        total += partial[s][other * 32 + lane];
      if (exists[p])
        storeOutput(group, firstSlice + s, at[p], total);
    }
#else
    UNROLL for (int s = 0; s < SLICES; ++s)
      if (exists[p])
        storeOutput(group, firstSlice + s, at[p], sums[p][s]);
#endif
  }
}
