// Pools along a line of values in registers. The includer defines VALUE and REACH.

#define NOTHING VALUE(WINDOW_MAX != 0 ? -INFINITY : 0.0)

VALUE line[REACH];

// A maximum that keeps NaN costs three times as much as one that need not.
VALUE combine(VALUE a, VALUE b, const bool keepsNan) {
  return WINDOW_MAX == 0 ? a + b
         : keepsNan      ? mix(mix(max(a, b), a, isnan(a)), b, isnan(b))
                         : max(a, b);
}

// One of `count` windows. Those that overlap work outwards from an element that all of them cover.
// They then have most of their steps in common, and the driver's compiler does those once.
VALUE poolOf(int result, const int count, const int size, const int stride, const bool keepsNan) {
  int sharing = CEIL_DIV(size, stride);
  int start = result * stride, pivot = (min(result / sharing * sharing + sharing, count) - 1) * stride;
  VALUE before = line[pivot], after = line[min(pivot + 1, REACH - 1)];
  EACH(step, size - 1) {
    if (pivot - 1 - step >= start)
      before = combine(before, line[max(pivot - 1 - step, 0)], keepsNan);
    if (pivot + 2 + step < start + size)
      after = combine(after, line[min(pivot + 2 + step, REACH - 1)], keepsNan);
  }
  return pivot + 1 < start + size ? combine(before, after, keepsNan) : before;
}
