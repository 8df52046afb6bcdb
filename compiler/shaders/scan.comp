// A running COMBINE along each line. On each turn a thread scans SPAN consecutive items, and the team
// scans its members' totals.
#include "include/lines.glsl"

shared SCALAR totals[2 * THREADS];
// The half of `totals` that was written last. Taking turns saves every other barrier.
int side = 0;

void publish(SCALAR total) {
  side = THREADS - side;
  totals[side + threadIndex()] = total;
  barrier();
}

// What the member `distance` places before this one published.
SCALAR earlier(int distance) {
  SCALAR total = totals[side + threadIndex() - min(distance, member) * MEMBER_STRIDE];
  return distance <= member ? total : IDENTITY;
}

void main() {
  placeTeam(workgroupIndex());
  SCALAR carried = IDENTITY;
  [[dont_unroll]] for (int start = 0; start < ITEMS; start += TEAM * SPAN) {
    int first = start + member * SPAN;
    VECTOR values[SPAN];
    UNROLL for (int step = 0; step < SPAN; ++step)
      values[step] = loadInput(line, min(first + step, ITEMS - 1));
    SCALAR total = IDENTITY;
    UNROLL for (int step = 0; step < SPAN; ++step)
      UNROLL for (int lane = 0; lane < 4; ++lane) {
        total = COMBINE(total, values[step][lane]);
        values[step][lane] = total;
      }

    SCALAR before = carried;
#if TEAM > 1
    UNROLL for (int reach = 1; reach < TEAM; reach *= 4) {
      publish(total);
      UNROLL for (int other = 1; other < min(4, TEAM / reach); ++other) {
        SCALAR part = earlier(other * reach);
        total = COMBINE(part, total);
      }
    }
    publish(total);
    SCALAR others = earlier(1);
    before = COMBINE(carried, others);
    total = earlier(member - (TEAM - 1));
#endif
    carried = COMBINE(carried, total);

    UNROLL for (int step = 0; step < SPAN; ++step) {
      UNROLL for (int lane = 0; lane < 4; ++lane)
        values[step][lane] = COMBINE(before, values[step][lane]);
      if (lineExists && first + step < ITEMS)
        storeOutput(line, first + step, values[step]);
    }
  }
}
