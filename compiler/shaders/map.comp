// A kernel that is all hook. A thread takes TURNS of the hook's ITEMS.
//
// They are dealt out in order, or under TILE_ROWS in tiles: the result is then seen as ROWS rows of
// ROW_LENGTH elements, where neighbouring rows read neighbouring input, as in a transpose.

bool placeItem(int turn, out int item) {
  int own = turn * THREADS + threadIndex();
#if TILE_ROWS
  const int width = TURNS * THREADS / TILE_ROWS;
  int tile = workgroupIndex(), row = takeDigit(own, ADJACENT_ROWS);
  int column = takeDigit(tile, CEIL_DIV(CEIL_DIV(ROW_LENGTH, LANES), width)) * width + takeDigit(own, width);
  row += tile * TILE_ROWS + own * ADJACENT_ROWS;
  // A vector belongs to the row in which it starts.
  uint first = uint(min(row, ROWS)) * ROW_LENGTH;
  item = int(CEIL_DIV(first, LANES)) + column;
  return row < ROWS && own * ADJACENT_ROWS < TILE_ROWS && uint(item) * LANES < first + ROW_LENGTH;
#else
  item = workgroupIndex() * TURNS * THREADS + own;
  return item < ITEMS;
#endif
}

void main() {
  if (isSpareWorkgroup())
    return;
  int item;
  fillData fetched[TURNS];
  UNROLL for (int turn = 0; turn < TURNS; ++turn) {
    placeItem(turn, item);
    fetched[turn] = fillFetch(min(item, ITEMS - 1));
  }
  UNROLL for (int turn = 0; turn < TURNS; ++turn)
    if (placeItem(turn, item))
      fill(item, fetched[turn]);
}
