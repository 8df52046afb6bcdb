// A pool or a depthwise convolution without dilation. A thread computes ACROSS rows of ALONG results.
// It loads one line of the source at a time, and adds it to each row whose window covers it. The loop
// over the lines may be UNROLLED.
//
// Under PLANAR, a thread has one channel and lines run along x, which suits a row-major source. Else it
// has four channels and lines run along y, so that neighbouring threads still load neighbours.
#include "include/sliding.glsl"

#if PLANAR
#define VALUE float
const int AXIS = 0, SLICES = CHANNELS, ADJACENT_SLICES = 1;
#else
#define VALUE vec4
#define LOAD_WIDTH 1
#define STORE_WIDTH 1
const int AXIS = 1, SLICES = WINDOW_SLICES;
#endif

const ivec4 FORWARD = ivec4(1 - AXIS, AXIS, 0, 0), SIDEWAYS = ivec4(AXIS, 1 - AXIS, 0, 0);
const ivec3 TILE = ALONG * FORWARD.xyz + ACROSS * SIDEWAYS.xyz + ivec3(0, 0, 1);
const int SIZE = WINDOW.size[AXIS], STRIDE = WINDOW.stride[AXIS];
const int REACH = (ALONG - 1) * STRIDE + SIZE;
const int LINES = (ACROSS - 1) * WINDOW.stride[1 - AXIS] + WINDOW.size[1 - AXIS];
const int LEAD = LEAD_OF(WINDOW, LOAD_WIDTH);
// From this line on, a pool whose rows all overlap combines lines once, `jointly` for all of them.
const int LAST_START = LINES - WINDOW.size[1 - AXIS];
const bool JOINS = WINDOW_WEIGHTED == 0 && ACROSS > 2 && LAST_START < WINDOW.size[1 - AXIS];

#include "include/pooling.glsl"

int slice;
VALUE results[ACROSS][ALONG], jointly[ALONG];
// The sum of the sizes of all that was loaded, which is NaN only if some of that is.
VALUE seen;

void loadLine(ivec4 start) {
  const ivec3 loads = WINDOW.source / ivec3(LOAD_WIDTH, 1, 1);
  EACH(load, CEIL_DIV(LEAD + REACH, LOAD_WIDTH)) {
    ivec4 from = start + FORWARD * (load * LOAD_WIDTH - LEAD), place = from;
    place.x >>= LOAD_WIDTH / 2;
    vec4 loaded = vec4(loadInput(slice, clampTo(place, loads)));
    bool exists = isInSource(WINDOW, from);
    EACH(lane, LOAD_WIDTH) {
      int index = load * LOAD_WIDTH + lane - LEAD;
      if (index >= 0 && index < REACH) {
        VALUE value = VALUE(PLANAR != 0 ? vec4(loaded[lane]) : loaded);
        line[index] = exists ? value : NOTHING;
        seen += abs(value);
      }
    }
  }
}

#if WINDOW_WEIGHTED
// `crossing` is the tap's place across the lines.
VALUE weightOf(int layer, int crossing, int tap) {
#if PLANAR
  return loadWindowWeights(slice, layer * WINDOW.size.y + crossing, tap / 4)[tap % 4];
#else
  return loadWindowWeights(slice, (layer * WINDOW.size.y + tap) * WINDOW.size.x + crossing);
#endif
}
#endif

void addLine(ivec4 corner, int layer, int number, const bool keepsNan) {
  loadLine(corner + SIDEWAYS * number + ivec4(0, 0, layer, 0));
#if !WINDOW_WEIGHTED
  VALUE pooled[ALONG];
  EACH(result, ALONG) {
    pooled[result] = poolOf(result, ALONG, SIZE, STRIDE, keepsNan);
    if (JOINS && number > LAST_START)
      pooled[result] = combine(jointly[result], pooled[result], keepsNan);
    jointly[result] = pooled[result];
  }
#endif
  EACH(row, ACROSS) {
    int crossing = number - row * WINDOW.stride[1 - AXIS];
    if (JOINS && number >= LAST_START ? crossing == WINDOW.size[1 - AXIS] - 1
                                      : ACROSS == 1 || uint(crossing) < uint(WINDOW.size[1 - AXIS])) {
#if WINDOW_WEIGHTED
      EACH(tap, SIZE) {
        VALUE weight = weightOf(layer, crossing, tap);
        EACH(result, ALONG) results[row][result] += line[result * STRIDE + tap] * weight;
      }
#else
      EACH(result, ALONG)
        results[row][result] = combine(results[row][result], pooled[result], keepsNan);
#endif
    }
  }
}

void loopOverLines(ivec4 corner, const bool keepsNan) {
  [[dont_unroll]] for (int layer = 0; layer < WINDOW.size.z; ++layer)
    [[dont_unroll]] for (int number = 0; number < LINES; ++number)
      addLine(corner, layer, number, keepsNan);
}

void clearResults() { EACH(row, ACROSS) EACH(result, ALONG) results[row][result] = NOTHING; }

void storeResults(ivec4 at) {
  EACH(row, ACROSS) EACH(store, ALONG / STORE_WIDTH) {
    ivec4 to = at + SIDEWAYS * row + FORWARD * store * STORE_WIDTH;
    VALUE values[4] = {VALUE(0), VALUE(0), VALUE(0), VALUE(0)};
    EACH(lane, STORE_WIDTH) {
      values[lane] = results[row][store * STORE_WIDTH + lane];
      if (WINDOW_MEAN != 0)
        values[lane] /= divisorAt(WINDOW, to + FORWARD * lane, WINDOW_COUNTS_PADS != 0);
    }
    if ((WINDOW.result.x % TILE.x != 0 && to.x >= WINDOW.result.x) ||
        (WINDOW.result.y % TILE.y != 0 && to.y >= WINDOW.result.y))
      continue;
    to.x >>= STORE_WIDTH / 2;
#if STORE_WIDTH > 1
    storeOutput(slice, to, vec4(values[0], values[1], values[2], values[3]));
#else
    storeOutput(slice, to, values[0]);
#endif
  }
}

void main() {
  int index = globalIndex();
  slice = takeDigit(index, ADJACENT_SLICES);
  ivec4 at = pixelAt(index, CEIL_DIV(WINDOW.result, TILE)) * ivec4(TILE, 1);
  slice += takeDigit(at.w, CEIL_DIV(SLICES, ADJACENT_SLICES)) * ADJACENT_SLICES;
  if (slice >= SLICES || at.w >= WINDOW.batch)
    return;

  ivec4 corner = sourceOf(WINDOW, at, 0);
  seen = VALUE(0);
  clearResults();
#if UNROLLED
  EACH(layer, WINDOW.size.z) EACH(number, LINES) addLine(corner, layer, number, false);
#else
  loopOverLines(corner, false);
#endif
#if WINDOW_MAX
  // NaN is rare, so a thread that has met one starts again.
  if (any(isnan(vec4(seen)))) {
    clearResults();
    loopOverLines(corner, true);
  }
#endif
  storeResults(at);
}
