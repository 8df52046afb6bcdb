// Applies COUNT updates to each line. A team holds a tile of its line in shared memory, and brings
// STAGED items of updates there at a time. WIDTH of its threads then take an update each. A thread
// goes through all WIDTH for those that share its place, and the last of those writes the result.
#include "include/lines.glsl"

const int TILE_ITEMS = SPAN * TEAM, TILES = CEIL_DIV(ITEMS, TILE_ITEMS);
const int UPDATE_ITEMS = CEIL_DIV(COUNT, 4), WIDTH = TEAM < 32 ? TEAM : 32;

shared SCALAR tile[4 * SPAN * THREADS];
shared VECTOR updates[STAGED * TEAMS];
// Each update's slot in the tile, or -1.
shared ivec4 targets[STAGED * TEAMS];

int slotOf(int item, int lane) {
  int owner = threadIndex() + (modulo(item, TEAM) - member) * MEMBER_STRIDE;
  return (4 * quotient(item, TEAM) + lane) * THREADS + owner;
}

// Applies the WIDTH staged updates from `first` on.
void apply(int first) {
  int own = first + member, target = -1, last = own;
  if (member < WIDTH && own < 4 * STAGED)
    target = targets[(own >> 2) * TEAMS + team][own & 3];
  SCALAR value;
  if (target >= 0) {
    value = tile[target];
    UNROLL for (int other = 0; other < WIDTH; ++other) {
      // Where WIDTH allows it, the lane is a constant.
      int update = first + other, lane = (WIDTH < 4 ? update : other) & 3;
      int item = WIDTH < 4 ? update >> 2 : (first >> 2) + other / 4;
      ivec4 places = targets[min(item, STAGED - 1) * TEAMS + team];
      VECTOR values = updates[min(item, STAGED - 1) * TEAMS + team];
      bool hits = places[lane] == target && (4 * STAGED % WIDTH == 0 || item < STAGED);
#ifdef COMBINE
      value = hits ? COMBINE(value, values[lane]) : value;
#else
      value = hits ? values[lane] : value;
#endif
      last = hits ? update : last;
    }
  }
  barrier();
  if (target >= 0 && last == own)
    tile[target] = value;
  barrier();
}

void main() {
  int group = workgroupIndex(), start = takeDigit(group, TILES) * TILE_ITEMS;
  placeTeam(group);
  VECTOR values[SPAN];
  UNROLL for (int step = 0; step < SPAN; ++step)
    values[step] = loadInput(line, min(start + step * TEAM + member, ITEMS - 1));

  [[dont_unroll]] for (int done = 0; done < UPDATE_ITEMS; done += STAGED) {
    if (member < STAGED) {
      int item = min(done + member, UPDATE_ITEMS - 1);
      updates[member * TEAMS + team] = loadUpdates(line, item);
      ivec4 places = loadPositions(line, item) - 4 * start;
      UNROLL for (int lane = 0; lane < 4; ++lane) {
        int place = places[lane];
        bool isHere = uint(place) < uint(4 * TILE_ITEMS) && 4 * (done + member) + lane < COUNT;
        places[lane] = isHere ? slotOf(place >> 2, place & 3) : -1;
      }
      targets[member * TEAMS + team] = places;
    }
    if (done == 0)
      UNROLL for (int step = 0; step < SPAN; ++step)
        UNROLL for (int lane = 0; lane < 4; ++lane)
          tile[(4 * step + lane) * THREADS + threadIndex()] = values[step][lane];
    barrier();
    [[dont_unroll]] for (int first = 0; first < min(4 * STAGED, COUNT - 4 * done); first += WIDTH)
      apply(first);
  }

  UNROLL for (int step = 0; step < SPAN; ++step) {
    int item = start + step * TEAM + member;
    UNROLL for (int lane = 0; lane < 4; ++lane)
      values[step][lane] = tile[(4 * step + lane) * THREADS + threadIndex()];
    if (lineExists && item < ITEMS)
      storeOutput(line, item, values[step]);
  }
}
