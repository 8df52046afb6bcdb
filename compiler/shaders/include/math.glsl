// The `arith` and `math` ops on f32, i32 and i1, as op_NAME. Macro arguments are plain variables.
//
// Vulkan promises little of its built-in functions: sin and cos to 2^-11 and only within one turn,
// the inverse ones to 4096 ulp, and nothing of NaN. So most are written out here.

#define op_isnan(a) isnan(a)
#define op_isinf(a) isinf(a)
#define op_isfinite(a) (abs(a) < INFINITY)
#define op_addf(a, b) (a + b)
#define op_subf(a, b) (a - b)
#define op_mulf(a, b) (a * b)
#define op_negf(a) (-a)
#define op_absf abs
#define op_ceil ceil
#define op_floor floor
#define op_roundeven roundEven
#define op_exp exp
// Drivers turn a comparison and a choice into their own max, which drops NaN. So NaN is tested for.
#define op_maximumf(a, b) (isnan(a) || isnan(b) ? NAN : max(a, b))
#define op_minimumf(a, b) (isnan(a) || isnan(b) ? NAN : min(a, b))
#define op_rsqrt(a) (a < 0.0 ? NAN : inversesqrt(a))

#define op_cmpf_oeq(a, b) (a == b)
#define op_cmpf_une(a, b) (a != b)
#define op_cmpf_one(a, b) (a < b || a > b)
#define op_cmpf_olt(a, b) (a < b)
#define op_cmpf_ole(a, b) (a <= b)
#define op_cmpf_ogt(a, b) (a > b)
#define op_cmpf_oge(a, b) (a >= b)
#define op_cmpf_uno(a, b) (isnan(a) || isnan(b))

// These wrap, which in Metal only unsigned integers may do.
#define op_addi(a, b) int(uint(a) + uint(b))
#define op_subi(a, b) int(uint(a) - uint(b))
#define op_muli(a, b) int(uint(a) * uint(b))
#define op_divsi(a, b) (b == 0 ? 0 : b == -1 ? op_subi(0, a) : a / b)
#define op_divui(a, b) (b == 0 ? 0 : int(uint(a) / uint(b)))
#define op_remsi(a, b) (b == 0 ? 0 : op_subi(a, op_muli(op_divsi(a, b), b)))
#define op_remui(a, b) (b == 0 ? 0 : int(uint(a) % uint(b)))
#define op_absi abs
#define op_maxsi max
#define op_minsi min
#define op_maxui(a, b) int(max(uint(a), uint(b)))
#define op_minui(a, b) int(min(uint(a), uint(b)))
#define op_andi(a, b) (a & b)
#define op_ori(a, b) (a | b)
#define op_xori(a, b) (a ^ b)
#define op_shli(a, b) (uint(b) < 32u ? a << b : 0)
#define op_shrui(a, b) (uint(b) < 32u ? int(uint(a) >> b) : 0)
#define op_shrsi(a, b) (a >> min(uint(b), 31u))

#define op_cmpi_eq(a, b) (a == b)
#define op_cmpi_ne(a, b) (a != b)
#define op_cmpi_slt(a, b) (a < b)
#define op_cmpi_sle(a, b) (a <= b)
#define op_cmpi_sgt(a, b) (a > b)
#define op_cmpi_sge(a, b) (a >= b)
#define op_cmpi_ult(a, b) (uint(a) < uint(b))
#define op_cmpi_ule(a, b) (uint(a) <= uint(b))
#define op_cmpi_ugt(a, b) (uint(a) > uint(b))
#define op_cmpi_uge(a, b) (uint(a) >= uint(b))

#define op_andi_i1(a, b) (a && b)
#define op_ori_i1(a, b) (a || b)
#define op_xori_i1(a, b) (a != b)
#define op_cmpi_eq_i1(a, b) (a == b)
#define op_cmpi_ne_i1(a, b) (a != b)

// Conversions to integers saturate, and NaN gives 0.
#define op_sitofp(a) float(a)
#define op_uitofp(a) float(uint(a))
#define op_fptosi(a) (isnan(a) ? 0 : a >= 2147483648.0 ? 0x7FFFFFFF : int(max(a, -2147483648.0)))
#define op_fptoui(a) (a >= 4294967296.0 ? -1 : a > 0.0 ? int(uint(a)) : 0)

// Where index i of a padded axis of `size` elements reads.
#define pad_edge(i, size) clamp(i, 0, size - 1)
#define pad_wrap(i, size) (i < 0 ? size - 1 - modulo(-1 - i, size) : modulo(i, size))
#define pad_reflect(i, size) (size - 1 - abs(modulo(abs(i), max(2 * size - 2, 1)) - size + 1))

int multiplyHigh(int a, int b) {
  uint high, low;
  umulExtended(uint(a), uint(b), high, low);
  return int(high);
}

float op_copysign(float a, float b) {
  return uintBitsToFloat(floatBitsToUint(abs(a)) | (floatBitsToUint(b) & 0x80000000u));
}

// Division may be 2.5 ulp out, which a later floor or round would turn into a whole unit.
float op_divf(float a, float b) {
  precise float rough = a / b;
  precise float better = rough + fma(-rough, b, a) / b;
  return abs(better) < INFINITY && rough != 0.0 ? better : rough;
}

// Likewise, the root of a square must be whole.
float op_sqrt(float a) {
  precise float rough = sqrt(a);
  precise float better = rough + fma(-rough, rough, a) / (2.0 * rough);
  return a < 0.0 ? NAN : abs(better) < INFINITY ? better : rough;
}

float op_remf(float a, float b) {
  float size = abs(b), rest = abs(a);
  // Subtracting the divisor scaled to the dividend's exponent is exact.
  for (int step = 0; step < 280 && rest >= size; ++step) {
    int restExponent, sizeExponent;
    frexp(rest, restExponent);
    float scaled = ldexp(2.0 * frexp(size, sizeExponent), restExponent - 1);
    rest -= scaled > rest ? 0.5 * scaled : scaled;
  }
  return b == 0.0 || isnan(b) || isinf(a) ? NAN : op_copysign(rest, a);
}

// log(1 + x) for small x, as 2 atanh(x / (2 + x)).
float logNearOne(float x) {
  float t = x / (2.0 + x), s = t * t;
  return 2.0 * t * (1.0 + s * (1.0 / 3 + s * (1.0 / 5 + s * (1.0 / 7 + s * (1.0 / 9)))));
}
float op_log(float x) {
  return x < 0.0 ? NAN : x == 0.0 ? -INFINITY : abs(x - 1.0) < 0.3 ? logNearOne(x - 1.0) : log(x);
}
float op_log1p(float x) { return abs(x) < 0.3 ? logNearOne(x) : op_log(1.0 + x); }

float op_expm1(float x) {
  float series = 1.0 / 24 + x * (1.0 / 120 + x * (1.0 / 720 + x * (1.0 / 5040)));
  return abs(x) < 0.35 ? x + x * x * (0.5 + x * (1.0 / 6 + x * series)) : exp(x) - 1.0;
}

float op_powf(float x, float y) {
  bool whole = y == floor(y);
  // A product of x, or of its root, is exact wherever the power is a float.
  float factors = abs(whole ? y : 2.0 * y);
  if (factors <= 127.0 && factors == floor(factors) && (whole || x > 0.0)) {
    float result = 1.0, square = whole ? x : op_sqrt(x);
    UNROLL for (int bit = 0; bit < 7; ++bit, square *= square)
      result *= (int(factors) >> bit & 1) != 0 ? square : 1.0;
    return y < 0.0 ? op_divf(1.0, result) : result;
  }
  float size = abs(x) == 1.0 ? 1.0 : x == 0.0 ? (y > 0.0 ? 0.0 : INFINITY) : exp(y * op_log(abs(x)));
  bool undefined = isnan(y) ? x != 1.0 : !whole && x < 0.0 && !isinf(x);
  return undefined ? NAN : mod(y, 2.0) == 1.0 ? op_copysign(size, x) : size;
}

float op_tanh(float x) {
  float e = op_expm1(-2.0 * abs(x));
  return op_copysign(e / (2.0 + e), x);
}
float op_sinh(float x) {
  float e = op_expm1(abs(x));
  return op_copysign(abs(x) < 20.0 ? 0.5 * (e + e / (e + 1.0)) : exp(abs(x) - 0.693147181), x);
}
float op_cosh(float x) { return exp(x - 0.693147181) + exp(-x - 0.693147181); }
float op_asinh(float x) {
  float a = abs(x);
  return op_copysign(a > 1e9 ? log(a) + 0.693147181 : op_log1p(a + a * a / (1.0 + sqrt(a * a + 1.0))), x);
}
float op_acosh(float x) {
  return x < 1.0 ? NAN : x > 1e9 ? log(x) + 0.693147181 : op_log1p(x - 1.0 + sqrt((x - 1.0) * (x + 1.0)));
}
float op_atanh(float x) { return 0.5 * (op_log1p(x) - op_log1p(-x)); }

// Word n of 1 / (2 pi) in fixed point, where word 0 is the whole part.
uint turnsPerRadian(int n) {
  return n < 4 ? (n == 0 ? 0u : n == 1 ? 0x28BE60DBu : n == 2 ? 0x9391054Au : 0x7F09D5F4u)
               : (n == 4 ? 0x7D4D3770u : n == 5 ? 0x36D8A566u : 0x4F10E410u);
}

// Takes the nearest count of quarter turns off x, and gives that count modulo 4 as `quadrant`.
float reduceAngle(float x, out int quadrant) {
  if (abs(x) < 8192.0) {
    // Pi / 2 comes in four parts, the first three so short that their multiples are exact. With
    // fma(), which `precise` does not reach, a driver may add the parts up first.
    float turns = roundEven(x * 0.636619772);
    quadrant = int(turns) & 3;
    precise float rest = x - turns * 1.5703125 - turns * 0.0004825592041 - turns * 1.266598701e-06 -
                         turns * 9.920935797e-10;
    return rest;
  }
  // Only 64 bits of 1 / (2 pi) matter: with this exponent, the earlier ones give whole turns.
  uint bits = floatBitsToUint(abs(x)), mantissa = bits & 0x7FFFFFu | 0x800000u;
  int skipped = int(bits >> 23) - 118, word = skipped >> 5, shift = skipped & 31;
  uint a = turnsPerRadian(word), b = turnsPerRadian(word + 1), c = turnsPerRadian(word + 2);
  uint high, low;
  umulExtended(mantissa, b << shift | c >> 1 >> (31 - shift), high, low);
  high += mantissa * (a << shift | b >> 1 >> (31 - shift));
  uint quarters = (high + 0x20000000u) >> 30;
  float rest = (float(int(high - (quarters << 30))) + float(low) * 2.32830644e-10) * 1.46291808e-9;
  quadrant = (x < 0.0 ? -int(quarters) : int(quarters)) & 3;
  return x < 0.0 ? -rest : rest;
}

// The sine of x plus `quarters` quarter turns.
float sineFrom(float x, int quarters) {
  int quadrant;
  float r = reduceAngle(x, quadrant);
  float s = r * r;
  float sine = r + r * s * (-1.0 / 6 + s * (1.0 / 120 + s * (-1.0 / 5040 + s * (1.0 / 362880))));
  float cosine = 1.0 + s * (-0.5 + s * (1.0 / 24 + s * (-1.0 / 720 + s * (1.0 / 40320))));
  quadrant += quarters;
  float value = clamp((quadrant & 1) == 0 ? sine : cosine, -1.0, 1.0);
  return !op_isfinite(x) ? NAN : (quadrant & 2) == 0 ? value : -value;
}
#define op_sin(a) sineFrom(a, 0)
#define op_cos(a) sineFrom(a, 1)
#define op_tan(a) (sineFrom(a, 0) / sineFrom(a, 1))

float op_atan(float x) {
  float a = abs(x);
  bool far = a > 2.41421356, middle = a > 0.414213562;
  float t = far ? -1.0 / a : middle ? (a - 1.0) / (a + 1.0) : a, s = t * t;
  float tail = 1.0 / 9 + s * (-1.0 / 11 + s * (1.0 / 13 + s * (-1.0 / 15)));
  float angle = t + t * s * (-1.0 / 3 + s * (1.0 / 5 + s * (-1.0 / 7 + s * tail)));
  return op_copysign(angle + (far ? 1.57079633 : middle ? 0.785398163 : 0.0), x);
}
float op_asin(float x) {
  return abs(x) > 1.0 ? NAN : 2.0 * op_atan(x / (1.0 + sqrt((1.0 - x) * (1.0 + x))));
}
float op_acos(float x) {
  return abs(x) > 1.0 ? NAN : x == -1.0 ? 3.14159265 : 2.0 * op_atan(sqrt((1.0 - x) / (1.0 + x)));
}

// The Taylor series near zero, and beyond it formula 7.1.26 of Abramowitz and Stegun.
float op_erf(float x) {
  float s = x * x, t = 1.0 / (1.0 + 0.3275911 * abs(x));
  float near = 1.12837917 * x * (1.0 + s * (-1.0 / 3 + s * (0.1 + s * (-1.0 / 42 + s * (1.0 / 216)))));
  float tail = 1.421413741 + t * (-1.453152027 + t * 1.061405429);
  float far = 1.0 - t * (0.254829592 + t * (-0.284496736 + t * tail)) * exp(-s);
  return abs(x) < 0.35 ? near : op_copysign(far, x);
}
