// A reduction by COMBINE. One that PICKS, as min and max do, starts from an element of the row.

VECTOR combine(int how, VECTOR a, VECTOR b) {
  UNROLL for (int lane = 0; lane < 4; ++lane)
    a[lane] = COMBINE(a[lane], b[lane]);
  return a;
}

#include "include/rows.glsl"

void main() {
  placeTeam(false);
#if PICKS
  VECTOR total = loadInput(row, 0);
  if (ALONG != 0)
    total = VECTOR(total[0], total[0], total[0], total[0]);
#else
  VECTOR total = VECTOR(IDENTITY, IDENTITY, IDENTITY, IDENTITY);
#endif

  // Loads go in batches, so that they wait for memory together.
  [[dont_unroll]] for (int first = 0; first < TURNS; first += BATCH) {
    loadInputData fetched[BATCH];
    UNROLL for (int step = 0; step < BATCH; ++step)
      fetched[step] = loadInputFetch(row, itemOn(min(first + step, TURNS - 1), 0));
    UNROLL for (int step = 0; step < BATCH; ++step) {
      int turn = first + step;
      VECTOR combined =
          combine(0, total, loadInput(row, itemOn(min(turn, TURNS - 1), 0), fetched[step]));
      UNROLL for (int lane = 0; lane < 4; ++lane)
        total[lane] = turn < TURNS && laneExists(turn, lane) ? combined[lane] : total[lane];
    }
  }
  total = combineRow(0, total, member == 0);
#if MEAN
  total /= float(LENGTH);
#endif

  if (rowExists && member == 0)
#if ALONG
    storeOutput(row, total[0]);
#else
    storeOutput(row, total);
#endif
}
