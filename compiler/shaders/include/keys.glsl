// Elements as integer keys, of which the least comes first. NaN is larger than any number, and the
// two zeros are equal.

#if WIDE
#define KEY ivec2
#define LAST_KEY ivec2(-1, 0x7FFFFFFF)
#define SIGN_BIT ivec2(0, 1 << 31)
bool isLess(KEY a, KEY b) { return WIDE_IS_LESS(a, b); }
KEY successor(KEY key) { return op_addi_i64(key, ivec2(1, 0)); }
#else
#define KEY int
#define LAST_KEY 0x7FFFFFFF
#define SIGN_BIT (1 << 31)
bool isLess(KEY a, KEY b) { return a < b; }
KEY successor(KEY key) { return op_addi(key, 1); }
#endif

KEY keyOf(SCALAR value) {
#if FLOAT
  // As integers, the negative numbers end at minus infinity, and the NaNs with a sign follow.
  int bits = floatBitsToInt(value), size = min(bits & 0x7FFFFFFF, 0x7F800001);
  return (bits <= int(0xFF800000u)) != (DESCENDING != 0) ? -size : size;
#else
  KEY key = UNSIGNED != 0 ? value ^ SIGN_BIT : value;
  return DESCENDING != 0 ? ~key : key;
#endif
}
