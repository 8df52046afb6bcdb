// Applies COUNT updates to each line. A team holds a tile of its line in shared memory and brings the
// updates there, and one thread applies them in their order.
#include "include/lines.glsl"

const int TILE = 4 * SPAN * TEAM, TILES = CEIL_DIV(LENGTH, TILE), BATCH = 4 * TEAM;

// The teams' entries are interleaved, so that the threads which apply updates use different banks.
shared SCALAR tile[TILE * TEAMS], updates[BATCH * TEAMS];
shared int places[BATCH * TEAMS];

int slotOf(int item, int lane, const int items) { return (lane * items + item) * TEAMS + team; }

void main() {
  int group = workgroupIndex(), start = takeDigit(group, TILES) * (TILE / 4);
  placeTeam(group);
  VECTOR values[SPAN];
  UNROLL for (int step = 0; step < SPAN; ++step)
    values[step] = loadInput(line, min(start + step * TEAM + member, ITEMS - 1));

  [[dont_unroll]] for (int first = 0; first < COUNT; first += BATCH) {
    int item = min(quotient(first, 4) + member, CEIL_DIV(COUNT, 4) - 1);
    ivec4 positions = loadPositions(line, item) - 4 * start;
    VECTOR arrived = loadUpdates(line, item);
    if (first == 0)
      UNROLL for (int step = 0; step < SPAN; ++step)
        UNROLL for (int lane = 0; lane < 4; ++lane)
          tile[slotOf(step * TEAM + member, lane, TILE / 4)] = values[step][lane];
    UNROLL for (int lane = 0; lane < 4; ++lane) {
      int position = positions[lane];
      bool isHere = uint(position) < uint(TILE) && 4 * item + lane < COUNT;
      places[slotOf(member, lane, TEAM)] = isHere ? slotOf(position >> 2, position & 3, TILE / 4) : -1;
      updates[slotOf(member, lane, TEAM)] = arrived[lane];
    }
    barrier();
    if (threadIndex() < TEAMS)
      for (int next = 0; next < min(TEAM, CEIL_DIV(COUNT - first, 4)); ++next) {
        ivec4 targets;
        UNROLL for (int lane = 0; lane < 4; ++lane) {
          int slot = (lane * TEAM + next) * TEAMS + threadIndex();
          targets[lane] = places[slot];
          arrived[lane] = updates[slot];
        }
        UNROLL for (int lane = 0; lane < 4; ++lane)
          if (targets[lane] >= 0)
#ifdef COMBINE
            tile[targets[lane]] = COMBINE(tile[targets[lane]], arrived[lane]);
#else
            tile[targets[lane]] = arrived[lane];
#endif
      }
    barrier();
  }

  UNROLL for (int step = 0; step < SPAN; ++step) {
    int item = step * TEAM + member;
    UNROLL for (int lane = 0; lane < 4; ++lane)
      values[step][lane] = tile[slotOf(item, lane, TILE / 4)];
    if (lineExists && start + item < ITEMS)
      storeOutput(line, start + item, values[step]);
  }
}
