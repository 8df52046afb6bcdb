// Products of small matrices, *fragments*, which a subgroup holds between its threads. They are
// cooperative matrices of fp16, or without matrix units, fp32 values in the registers of 32 threads.
//
// Fragments are loaded from `scratch`, which the includer declares. It is counted in *pieces* of 16
// bytes, which hold PIECE operands or four sums.

const int FRAGMENT_PIECES = MATRIX_K / PIECE;

#if MATRIX_UNITS

#define InputMatrix coopmat<float16_t, gl_ScopeSubgroup, MATRIX_M, MATRIX_K, gl_MatrixUseA>
#define WeightMatrix coopmat<float16_t, gl_ScopeSubgroup, MATRIX_K, MATRIX_N, gl_MatrixUseB>
#define SumMatrix coopmat<float, gl_ScopeSubgroup, MATRIX_M, MATRIX_N, gl_MatrixUseAccumulator>
#define noSums() SumMatrix(0.0)
#define multiplyAdd coopMatMulAdd
#define toPiece(operands) (operands)
// The piece that holds the vec4s of an array from `first` on.
#define PIECE_OF(slices, first)                                       \
  uvec4(packHalves(slices[first].xy), packHalves(slices[first].zw), \
        packHalves(slices[first + 1].xy), packHalves(slices[first + 1].zw))

int subgroupIndex() { return int(gl_SubgroupID); }

InputMatrix loadInputs(int first, int stride) {
  InputMatrix fragment;
  coopMatLoad(fragment, scratch, first, stride, gl_CooperativeMatrixLayoutRowMajor);
  return fragment;
}

WeightMatrix loadWeightColumns(int first, int stride) {
  WeightMatrix fragment;
  coopMatLoad(fragment, scratch, first, stride, gl_CooperativeMatrixLayoutColumnMajor);
  return fragment;
}

WeightMatrix loadWeightRows(int first, int stride) {
  WeightMatrix fragment;
  coopMatLoad(fragment, scratch, first, stride, gl_CooperativeMatrixLayoutRowMajor);
  return fragment;
}

// Multiplies each row of an array of sums by its own float of a shared array.
#define SCALE_ROWS(sums, factors, first)                                          \
  {                                                                               \
    SumMatrix spread;                                                             \
    coopMatLoad(spread, factors, first, 0, gl_CooperativeMatrixLayoutColumnMajor); \
    UNROLL for (int n = 0; n < sums.length(); ++n)                                \
      sums[n] = sums[n] * spread;                                                 \
  }

void storeSums(SumMatrix sums, int first, int stride) {
  coopMatStore(sums, scratch, first, stride, gl_CooperativeMatrixLayoutRowMajor);
}

#else

// A thread has two of the 16 rows and four of the 16 columns.
struct InputMatrix { vec4 upper, lower; };
struct WeightMatrix { vec4 k0, k1, k2, k3; };
#define SumMatrix InputMatrix
#define noSums() SumMatrix(vec4(0), vec4(0))
#define toPiece floatBitsToUint
#define PIECE_OF(slices, first) toPiece(slices[first])

int subgroupIndex() { return threadIndex() >> 5; }

// Of any four neighbouring threads, two share a row and two a column, so their loads are merged.
int ownRow() { return threadIndex() >> 1 & 7; }
int ownSlice() { return (threadIndex() & 1) | (threadIndex() >> 3 & 2); }

vec4 pieceAt(int place) { return uintBitsToFloat(scratch[place]); }

InputMatrix loadInputs(int first, int stride) {
  first += ownRow() * stride;
  return InputMatrix(pieceAt(first), pieceAt(first + 8 * stride));
}

WeightMatrix loadWeightColumns(int first, int stride) {
  first += 4 * ownSlice() * stride;
  vec4 a = pieceAt(first), b = pieceAt(first + stride);
  vec4 c = pieceAt(first + 2 * stride), d = pieceAt(first + 3 * stride);
  return WeightMatrix(vec4(a.x, b.x, c.x, d.x), vec4(a.y, b.y, c.y, d.y), vec4(a.z, b.z, c.z, d.z),
                      vec4(a.w, b.w, c.w, d.w));
}

WeightMatrix loadWeightRows(int first, int stride) {
  first += ownSlice();
  return WeightMatrix(pieceAt(first), pieceAt(first + stride), pieceAt(first + 2 * stride),
                      pieceAt(first + 3 * stride));
}

vec4 multiplyRow(vec4 x, WeightMatrix w, vec4 sums) {
  return sums + x.x * w.k0 + x.y * w.k1 + x.z * w.k2 + x.w * w.k3;
}

SumMatrix multiplyAdd(InputMatrix x, WeightMatrix w, SumMatrix sums) {
  return SumMatrix(multiplyRow(x.upper, w, sums.upper), multiplyRow(x.lower, w, sums.lower));
}

#define SCALE_ROWS(sums, factors, first)                            \
  UNROLL for (int n = 0; n < sums.length(); ++n)                    \
    sums[n] = SumMatrix(sums[n].upper * factors[first + ownRow()], \
                        sums[n].lower * factors[first + ownRow() + 8]);

void storeSums(SumMatrix sums, int first, int stride) {
  first += ownRow() * stride + ownSlice();
  scratch[first] = floatBitsToUint(sums.upper);
  scratch[first + 8 * stride] = floatBitsToUint(sums.lower);
}

#endif
