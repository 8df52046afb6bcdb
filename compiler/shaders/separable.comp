// A pool without strides over the planes of a row-major map, one axis at a time. A workgroup takes
// BANDS bands of DEPTH rows of WIDTH vectors. Each thread pools a band's column into shared memory,
// and then the rows are pooled from there.
#include "include/sliding.glsl"

// The elements that a vector of results reads follow LEAD others, and lie in SPAN vectors.
const int LEAD = LEAD_OF(WINDOW, 4), SPAN = CEIL_DIV(LEAD + 3 + WINDOW.size.x, 4);
const int COLUMNS = WIDTH + SPAN - 1, HEIGHT = BANDS * DEPTH;
const int REACH = max(DEPTH + WINDOW.size.y - 1, 3 + WINDOW.size.x);

#define VALUE vec4
#include "include/pooling.glsl"

shared vec4 tile[HEIGHT][COLUMNS];
vec4 pooled[max(DEPTH, 4)];

void poolLine(const int count, const int size) {
  vec4 seen = vec4(0);
  EACH(index, count + size - 1) seen += abs(line[index]);
  if (WINDOW_MAX != 0 && any(isnan(seen))) {
    EACH(result, count) pooled[result] = poolOf(result, count, size, 1, true);
  } else {
    EACH(result, count) pooled[result] = poolOf(result, count, size, 1, false);
  }
}

void main() {
  if (isSpareWorkgroup())
    return;
  // Along x, `corner` counts vectors.
  const ivec3 tileSize = ivec3(4 * WIDTH, HEIGHT, 1);
  ivec4 corner = pixelAt(workgroupIndex(), CEIL_DIV(WINDOW.result, tileSize)) * ivec4(WIDTH, HEIGHT, 1, 1);
  int channel = takeDigit(corner.w, CHANNELS);

  int band = threadIndex(), column = takeDigit(band, COLUMNS);
  if (band < BANDS) {
    ivec4 top = corner + ivec4(column - CEIL_DIV(WINDOW.pad.x, 4), band * DEPTH - WINDOW.pad.y, 0, 0);
    EACH(row, DEPTH + WINDOW.size.y - 1) {
      ivec4 from = top + ivec4(0, row, 0, 0);
      vec4 loaded = loadInput(channel, clampTo(from, CEIL_DIV(WINDOW.source, ivec3(4, 1, 1))));
      line[row] = uint(from.y) < uint(WINDOW.source.y) ? loaded : NOTHING;
    }
    poolLine(DEPTH, WINDOW.size.y);
    bvec4 exists = lessThan(uvec4(4 * top.x + ivec4(0, 1, 2, 3)), uvec4(WINDOW.source.x));
    EACH(row, DEPTH) tile[band * DEPTH + row][column] = mix(NOTHING, pooled[row], exists);
  }
  barrier();

  [[dont_unroll]] for (int item = threadIndex(); item < HEIGHT * WIDTH; item += THREADS) {
    int row = item, first = takeDigit(row, WIDTH);
    ivec4 at = corner + ivec4(first, row, 0, 0);
    if (4 * at.x >= WINDOW.result.x || at.y >= WINDOW.result.y)
      continue;
    vec4 loaded[SPAN], result;
    EACH(vector, SPAN) loaded[vector] = tile[row][first + vector];
    EACH(index, 3 + WINDOW.size.x) line[index] = vec4(loaded[(LEAD + index) / 4][(LEAD + index) % 4]);
    poolLine(4, WINDOW.size.x);
    EACH(lane, 4) {
      result[lane] = pooled[lane].x;
      if (WINDOW_MEAN != 0)
        result[lane] /= divisorAt(WINDOW, ivec4(4 * at.x + lane, at.yzw), WINDOW_COUNTS_PADS != 0);
    }
    storeOutput(channel, at, result);
  }
}
