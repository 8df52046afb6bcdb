// A convolution of a row-major source, on scalar units. A thread computes SLICES slices, of four
// outputs each, for ROWS rows of four pixels. For each input channel, it loads the lines under those
// once, in vectors of LOAD_WIDTH pixels. Under STORES_PIXELS its stores lie along x too.
//
// Thirty-two threads share their weights. The next ones have the same pixels, and find them cached.
#include "include/sliding.glsl"

const ivec3 TILE = ivec3(4, ROWS, 1), TILES = CEIL_DIV(CONV.result, TILE);
const ivec3 REACH = (TILE - 1) * CONV.stride + (CONV.size - 1) * CONV.dilation + 1;
const int LEAD = LEAD_OF(CONV, LOAD_WIDTH);
const int LOADS = CEIL_DIV(LEAD + REACH.x, LOAD_WIDTH);

int group, firstSlice;
vec4 sums[SLICES][ROWS][4];

vec4 loadPixels(int channel, ivec4 from) {
  bool exists = isWithin(from, CONV.source);
  from.x = quotient(from.x, LOAD_WIDTH);
  loadInputData data = exists ? loadInputFetch(channel, from) : loadInputNothing;
  return exists || loadInputIsCopy ? vec4(loadInput(channel, from, data)) : vec4(0);
}

// Adds one layer of the window, for input channel `c`.
void accumulate(ivec4 corner, int layer, int c) {
  vec4 lines[REACH.y][LOADS];
  EACH(line, REACH.y) EACH(load, LOADS) {
    ivec4 offset = ivec4(load * LOAD_WIDTH - LEAD, line, layer * CONV.dilation.z, 0);
    lines[line][load] = loadPixels(group * INPUTS + c, corner + offset);
  }
  EACH(y, CONV.size.y) EACH(x, CONV.size.x) EACH(s, SLICES) {
    int tap = (layer * CONV.size.y + y) * CONV.size.x + x;
    vec4 weights = loadWeights(group, firstSlice + s, tap, c);
    EACH(row, ROWS) EACH(pixel, 4) {
      ivec2 from = ivec2(pixel, row) * CONV.stride.xy + ivec2(x, y) * CONV.dilation.xy;
      from.x += LEAD;
      sums[s][row][pixel] += lines[from.y][from.x / LOAD_WIDTH][from.x % LOAD_WIDTH] * weights;
    }
  }
}

void storeRow(int slice, ivec4 at, vec4 pixels[4]) {
#if STORES_PIXELS
  EACH(lane, 4)
    if (OUTPUTS % 4 == 0 || 4 * slice + lane < OUTPUTS)
      storeOutput(group * OUTPUTS + 4 * slice + lane, ivec4(at.x >> 2, at.yzw),
                  vec4(pixels[0][lane], pixels[1][lane], pixels[2][lane], pixels[3][lane]));
#else
  EACH(pixel, 4)
    if (CONV.result.x % 4 == 0 || at.x + pixel < CONV.result.x)
      storeOutput(group, slice, at + ivec4(pixel, 0, 0, 0), pixels[pixel]);
#endif
}

void main() {
  const int tiles = CONV.batch * VOLUME(TILES);
  int index = globalIndex(), tile = takeDigit(index, 32);
  firstSlice = takeDigit(index, CEIL_DIV(OUTPUTS, 4 * SLICES)) * SLICES;
  tile += 32 * takeDigit(index, CEIL_DIV(tiles, 32));
  if (index >= GROUPS || tile >= tiles)
    return;
  group = GROUPS > 1 ? index : 0;
  ivec4 at = pixelAt(tile, TILES) * ivec4(TILE, 1), corner = sourceOf(CONV, at, 0);

  EACH(s, SLICES) EACH(row, ROWS) EACH(pixel, 4) sums[s][row][pixel] = vec4(0);
  [[dont_unroll]] for (int layer = 0; layer < CONV.size.z; ++layer)
    [[dont_unroll]] for (int c = 0; c < INPUTS; ++c)
      accumulate(corner, layer, c);

  EACH(row, ROWS)
    if (CONV.result.y % ROWS == 0 || at.y + row < CONV.result.y)
      EACH(s, SLICES) storeRow(firstSlice + s, at + ivec4(0, row, 0, 0), sums[s][row]);
}
