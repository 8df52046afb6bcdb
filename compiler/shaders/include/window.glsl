// A pool or depthwise convolution of four channels, for WINDOW_ROWS results one below the other.
// The includer defines windowInput(slice, at) for pixels of the source, and for a convolution
// windowWeights(slice, tap).

void slideWindow(int slice, ivec4 at, out vec4 results[WINDOW_ROWS]) {
  const vec4 nothing = vec4(WINDOW_MAX != 0 ? -INFINITY : 0.0);
  UNROLL for (int row = 0; row < WINDOW_ROWS; ++row)
    results[row] = nothing;

  ivec4 corner = sourceOf(WINDOW, at, 0);
#if WINDOW_TAPS <= 49
  UNROLL
#endif
  for (int tap = 0; tap < WINDOW_TAPS; ++tap) {
#if WINDOW_WEIGHTED
    vec4 weights = windowWeights(slice, tap);
#endif
    UNROLL for (int row = 0; row < WINDOW_ROWS; ++row) {
      // A constant offset from the corner lets rows share their loads.
      ivec4 from = corner + (sourceOf(WINDOW, ivec4(0, row, 0, 0), tap) + ivec4(WINDOW.pad, 0));
      vec4 value = windowInput(slice, clampTo(from, WINDOW.source));
      value = isInSource(WINDOW, from) ? value : nothing;
#if WINDOW_WEIGHTED
      results[row] += value * weights;
#elif WINDOW_MAX
      UNROLL for (int lane = 0; lane < 4; ++lane)
        results[row][lane] = op_maximumf(results[row][lane], value[lane]);
#else
      results[row] += value;
#endif
    }
  }
#if WINDOW_MEAN
  UNROLL for (int row = 0; row < WINDOW_ROWS; ++row)
    results[row] /= divisorAt(WINDOW, at + ivec4(0, row, 0, 0), WINDOW_COUNTS_PADS != 0);
#endif
}
