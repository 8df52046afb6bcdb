// A normalisation before the product. The workgroup normalises its rows, in teams of HEAD_TEAM
// threads, and keeps them staged whole.

const int OWN_SLICES = INPUTS / HEAD_TEAM / 4, PIECE_SLICES = PIECE / 4;
const int INPUT_STRIDE = CHUNKS * PIECES | 1;
// The mean of each thread's elements, and the sum of their squares about it.
shared vec2 moments[THREADS];

float sumOf(vec4 v) { return v.x + v.y + v.z + v.w; }

void normalizeRows() {
  const int pixels = CONV.batch * VOLUME(CONV.result);
  int member = modulo(threadIndex(), HEAD_TEAM), row = min(quotient(threadIndex(), HEAD_TEAM), ROWS - 1);
  int source = min(pixelTile * ROWS + row, pixels - 1);
#define OWN_SLICE(s) ((s / PIECE_SLICES * HEAD_TEAM + member) * PIECE_SLICES + s % PIECE_SLICES)
  vec4 own[OWN_SLICES], total = vec4(0), squares = vec4(0);
  passRowData early[OWN_SLICES];
  UNROLL for (int s = 0; s < OWN_SLICES; ++s) {
    own[s] = loadRow(source, OWN_SLICE(s));
    total += own[s] - own[0].x;
    if (OWN_SLICES <= 4)
      early[s] = passRowFetch(source, OWN_SLICE(s));
  }
  // Both means are sums of distances from a first term, which keeps that of a flat row exact.
  float mean = CENTRES != 0 ? own[0].x + sumOf(total) / float(4 * OWN_SLICES) : 0.0;
  UNROLL for (int s = 0; s < OWN_SLICES; ++s)
    squares += (own[s] - mean) * (own[s] - mean);
  moments[threadIndex()] = vec2(mean, sumOf(squares));
  barrier();

  vec2 whole = vec2(0), first = vec2(moments[row * HEAD_TEAM].x, 0);
  UNROLL for (int other = 0; other < HEAD_TEAM; ++other)
    whole += moments[row * HEAD_TEAM + other] - first;
  mean = first.x + whole.x / float(HEAD_TEAM);
  UNROLL for (int other = 0; other < HEAD_TEAM * CENTRES; ++other) {
    float offset = moments[row * HEAD_TEAM + other].x - mean;
    whole.y += float(4 * OWN_SLICES) * offset * offset;
  }
  float scale = inversesqrt(whole.y / float(INPUTS) + intBitsToFloat(EPSILON_BITS));
  if (THREADS > ROWS * HEAD_TEAM && threadIndex() >= ROWS * HEAD_TEAM)
    return;
  UNROLL for (int s = 0; s < OWN_SLICES; ++s)
    own[s] = passRow(source, OWN_SLICE(s), (own[s] - mean) * scale,
                     OWN_SLICES <= 4 ? early[s] : passRowFetch(source, OWN_SLICE(s)));
  UNROLL for (int s = 0; s < OWN_SLICES; s += PIECE_SLICES)
    scratch[row * INPUT_STRIDE + s / PIECE_SLICES * HEAD_TEAM + member] = PIECE_OF(own, s);
}

void fetchInput(int firstChunk) {}
void stageInput(int slot, int chunk) {}

InputMatrix inputFragment(int chunk, int m, int step) {
  return loadInputs((m * SUBGROUPS_M + subgroupRow) * MATRIX_M * INPUT_STRIDE + chunk * PIECES +
                        (part * DEPTH + step) * FRAGMENT_PIECES,
                    INPUT_STRIDE);
}
