// A window that slides over a batch of maps. A pixel is an ivec4: x, y, z and the batch item.

struct Sliding {
  int batch;
  ivec3 source, result, size, stride, dilation, pad, padEnd;
};

#define VOLUME(extent) ((extent).x * (extent).y * (extent).z)
// The pixels before a line's start in the first load, where loads are aligned to `width` pixels.
#define LEAD_OF(sliding, width) (((width) - (sliding).pad.x % (width)) % (width))

// Pixel number `index` of a batch of maps.
ivec4 pixelAt(int index, ivec3 extent) {
  int x = takeDigit(index, extent.x), y = takeDigit(index, extent.y);
  int z = takeDigit(index, extent.z);
  return ivec4(x, y, z, index);
}

// The pixel of the source that `tap` of the window reads for the result at `at`.
ivec4 sourceOf(const Sliding s, ivec4 at, int tap) {
  return ivec4(at.xyz * s.stride + pixelAt(tap, s.size).xyz * s.dilation - s.pad, at.w);
}

bool isWithin(ivec4 at, ivec3 extent) {
  return uint(at.x) < uint(extent.x) && uint(at.y) < uint(extent.y) && uint(at.z) < uint(extent.z);
}

// Whether a pixel from `sourceOf` exists. Axes without padding need no test.
bool isInSource(const Sliding s, ivec4 at) {
  bvec3 padded = greaterThan((s.result - 1) * s.stride + (s.size - 1) * s.dilation, s.source - 1);
  return ((!padded.x && s.pad.x == 0) || uint(at.x) < uint(s.source.x)) &&
         ((!padded.y && s.pad.y == 0) || uint(at.y) < uint(s.source.y)) &&
         ((!padded.z && s.pad.z == 0) || uint(at.z) < uint(s.source.z));
}

// What an average over the window of the result at `at` divides by.
float divisorAt(const Sliding s, ivec4 at, const bool countsPads) {
  ivec3 low = countsPads ? -s.pad : ivec3(0), high = s.source + (countsPads ? s.padEnd : ivec3(0));
  ivec3 start = sourceOf(s, at, 0).xyz;
  ivec3 first = CEIL_DIV(max(low - start, 0), s.dilation);
  ivec3 end = min(CEIL_DIV(max(high - start, 0), s.dilation), s.size);
  ivec3 taps = max(end - first, 0);
  return float(max(VOLUME(taps), 1));
}

ivec4 clampTo(ivec4 at, ivec3 extent) { return ivec4(clamp(at.xyz, ivec3(0), extent - 1), at.w); }
