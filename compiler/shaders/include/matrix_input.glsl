// The input's way into fragments: fetched into registers, then staged as rows of pieces. A
// thread fetches runs of INPUT_RUN pixels: one, or two that are neighbours in a row-major map.

const int INPUT_STRIDE = PIECES | 1, INPUT_TURNS = CEIL_DIV(STAGED_RUNS * PIECES, THREADS);
loadInputData fetchedInput[BATCH][INPUT_TURNS][CALLS];

#if PATCH
const int PATCH_WIDTH = (RECT_WIDTH - 1) * CONV.stride.x + (CONV.size.x - 1) * CONV.dilation.x + 1;
const int LEAD = LEAD_OF(CONV, INPUT_RUN);
const int LINE_RUNS = CEIL_DIV(LEAD + PATCH_WIDTH, INPUT_RUN);
ivec2 patchOffset(int run) {
  return ivec2(modulo(run, LINE_RUNS) * INPUT_RUN - LEAD, quotient(run, LINE_RUNS));
}

// A strided patch is kept as one plane for each phase, so that a tap reads consecutive rows.
int patchRow(ivec2 offset) {
  int phase = takeDigit(offset.y, CONV.stride.y) * CONV.stride.x + takeDigit(offset.x, CONV.stride.x);
  return phase * PLANE_ROWS + offset.y * PLANE_WIDTH + offset.x;
}
#endif

// Where a vector of a staged run comes from, unless it is padding.
bool placeInput(int chunk, int run, int piece, int call, out int c, out ivec4 at) {
  int tap;
  bool exists = placeVector(chunk, piece, call, tap, c);
#if PATCH
  at = sourceOf(CONV, corner, 0) + ivec4(patchOffset(run), 0, 0);
  exists = exists && isWithin(at, CONV.source);
#else
  bool hasPixel = pixelOfRow(run * INPUT_RUN, at);
  at = sourceOf(CONV, at, tap);
  exists = exists && hasPixel && isInSource(CONV, at);
#endif
  at.x = quotient(at.x, INPUT_RUN);
  return exists;
}

void stagePiece(int run, int pixel, int piece, uvec4 value) {
  int row = run * INPUT_RUN + pixel;
#if PATCH
  ivec2 offset = patchOffset(run) + ivec2(pixel, 0);
  if (INPUT_RUN > 1 && uint(offset.x) >= uint(PATCH_WIDTH))
    return;
  if (INPUT_RUN * VOLUME(CONV.stride) > 1)
    row = patchRow(offset);
#endif
  scratch[row * INPUT_STRIDE + piece] = value;
}

void fetchInput(int firstChunk) {
  UNROLL for (int slot = 0; slot < BATCH; ++slot) {
    UNROLL for (int turn = 0; turn < INPUT_TURNS; ++turn) {
      int run, piece, c;
      ivec4 at;
      bool dealt = dealItem(turn, STAGED_RUNS, PIECES, INPUT_RUN, run, piece);
      UNROLL for (int call = 0; call < CALLS; ++call)
        fetchedInput[slot][turn][call] = placeInput(firstChunk + slot, run, piece, call, c, at) && dealt
                                             ? loadInputFetch(group, c, at)
                                             : loadInputNothing;
    }
  }
}

void stageInput(int slot, int chunk) {
  UNROLL for (int turn = 0; turn < INPUT_TURNS; ++turn) {
    int run, piece, c;
    ivec4 at;
    bool dealt = dealItem(turn, STAGED_RUNS, PIECES, INPUT_RUN, run, piece);
    uvec4 values[INPUT_RUN];
    EACH(pixel, INPUT_RUN) values[pixel] = uvec4(0);
    EACH(call, CALLS)
      if ((placeInput(chunk, run, piece, call, c, at) && dealt) || loadInputIsCopy) {
#if INPUT_RUN > 1
        EACH(pixel, INPUT_RUN)
          values[pixel] = toPiece(loadInput(group, c, at, fetchedInput[slot][turn][call])[pixel]);
#else
        PUT_VECTOR(values[0], call, loadInput(group, c, at, fetchedInput[slot][turn][call]));
#endif
      }
    if (dealt)
      EACH(pixel, INPUT_RUN) stagePiece(run, pixel, piece, values[pixel]);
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
