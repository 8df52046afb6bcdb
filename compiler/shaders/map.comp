// A kernel that is all hook. A thread takes TURNS of the hook's ITEMS in each of ROUNDS rounds.
//
// They are dealt out in order, or under TILE_ROWS in tiles: the result is then seen as ROWS rows of
// ROW_LENGTH elements, where neighbouring rows read neighbouring input, as in a transpose. Rows are
// counted in the input's order, in which runs of RUN lie RUN_STRIDE rows apart in the result.

bool placeItem(int part, int turn, out int item) {
  int own = turn * THREADS + threadIndex();
#if TILE_ROWS
  const int width = TURNS * THREADS / TILE_ROWS;
  int row = takeDigit(own, ADJACENT_ROWS);
  int column = takeDigit(part, CEIL_DIV(CEIL_DIV(ROW_LENGTH, LANES), width)) * width + takeDigit(own, width);
  row += part * TILE_ROWS + own * ADJACENT_ROWS;
  int step = takeDigit(row, RUN), run = takeDigit(row, RUN_STRIDE);
  row = (row * RUN + step) * RUN_STRIDE + run;
  // A vector belongs to the row in which it starts.
  uint first = uint(min(row, ROWS)) * ROW_LENGTH;
  item = int(CEIL_DIV(first, LANES)) + column;
  return row < ROWS && own * ADJACENT_ROWS < TILE_ROWS && uint(item) * LANES < first + ROW_LENGTH;
#else
  item = part * TURNS * THREADS + own;
  return item < ITEMS;
#endif
}

void fillPart(int part) {
  int item;
  fillData fetched[TURNS];
  UNROLL for (int turn = 0; turn < TURNS; ++turn) {
    placeItem(part, turn, item);
    fetched[turn] = fillFetch(min(item, ITEMS - 1));
  }
  UNROLL for (int turn = 0; turn < TURNS; ++turn)
    if (placeItem(part, turn, item))
      fill(item, fetched[turn]);
}

void main() {
  if (isSpareWorkgroup())
    return;
#if ROUNDS > 1
  [[dont_unroll]] for (int part = 0; part < ROUNDS; ++part)
    fillPart(workgroupIndex() * ROUNDS + part);
#else
  fillPart(workgroupIndex());
#endif
}
