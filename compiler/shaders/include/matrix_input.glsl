// The input's way into fragments: fetched into registers, then staged as rows of pieces.

const int INPUT_STRIDE = PIECES | 1, INPUT_TURNS = CEIL_DIV(STAGED_ROWS * PIECES, THREADS);
loadInputData fetchedInput[BATCH][INPUT_TURNS][CALLS];

#if PATCH
const int PATCH_WIDTH = (RECT_WIDTH - 1) * CONV.stride.x + (CONV.size.x - 1) * CONV.dilation.x + 1;
ivec2 patchOffset(int row) { return ivec2(modulo(row, PATCH_WIDTH), quotient(row, PATCH_WIDTH)); }

// A strided patch is kept as one plane for each phase, so that a tap reads consecutive rows.
int patchRow(ivec2 offset) {
  int phase = takeDigit(offset.y, CONV.stride.y) * CONV.stride.x + takeDigit(offset.x, CONV.stride.x);
  return phase * PLANE_ROWS + offset.y * PLANE_WIDTH + offset.x;
}
#endif

// Where a vector of a staged row comes from, unless it is padding.
bool placeInput(int chunk, int row, int piece, int call, out int c, out ivec4 at) {
  int tap;
  bool exists = placeVector(chunk, piece, call, tap, c);
#if PATCH
  at = sourceOf(CONV, corner, 0) + ivec4(patchOffset(row), 0, 0);
  return exists && isWithin(at, CONV.source);
#else
  bool hasPixel = pixelOfRow(row, at);
  at = sourceOf(CONV, at, tap);
  return exists && hasPixel && isInSource(CONV, at);
#endif
}

void fetchInput(int firstChunk) {
  UNROLL for (int slot = 0; slot < BATCH; ++slot) {
    UNROLL for (int turn = 0; turn < INPUT_TURNS; ++turn) {
      int row, piece, c;
      ivec4 at;
      bool dealt = dealItem(turn, STAGED_ROWS, PIECES, row, piece);
      UNROLL for (int call = 0; call < CALLS; ++call)
        fetchedInput[slot][turn][call] = placeInput(firstChunk + slot, row, piece, call, c, at) && dealt
                                             ? loadInputFetch(group, c, at)
                                             : loadInputNothing;
    }
  }
}

void stageInput(int slot, int chunk) {
  UNROLL for (int turn = 0; turn < INPUT_TURNS; ++turn) {
    int row, piece, c;
    ivec4 at;
    bool dealt = dealItem(turn, STAGED_ROWS, PIECES, row, piece);
    uvec4 value = uvec4(0);
    UNROLL for (int call = 0; call < CALLS; ++call)
      if ((placeInput(chunk, row, piece, call, c, at) && dealt) || loadInputIsCopy)
        PUT_VECTOR(value, call, loadInput(group, c, at, fetchedInput[slot][turn][call]));
#if PATCH
    if (VOLUME(CONV.stride) > 1)
      row = patchRow(patchOffset(row));
#endif
    if (dealt)
      scratch[row * INPUT_STRIDE + piece] = value;
  }
}

InputMatrix inputFragment(int chunk, int m, int step) {
  int row = (m * SUBGROUPS_M + subgroupRow) * MATRIX_M;
#if PATCH
  if (PITCH != PLANE_WIDTH)
    row += quotient(row, PITCH) * (PLANE_WIDTH - PITCH);
  row += patchRow(pixelAt(quotient(step, DEPTH), CONV.size).xy * CONV.dilation.xy);
#endif
  return loadInputs(row * INPUT_STRIDE + (part * DEPTH + modulo(step, DEPTH)) * FRAGMENT_PIECES,
                    INPUT_STRIDE);
}
