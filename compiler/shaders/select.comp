// The positions of the first COUNT elements of each line, where that is only a few. A thread keeps
// the best that it has seen in registers, and then the team merges its members' lists.
//
// Under BY_ITEMS the lists hold whole items, by their best element, which saves three insertions of
// four. The first COUNT items hold the first COUNT elements, and are read again at the end.
#include "include/keys.glsl"
#include "include/lines.glsl"

KEY keys[COUNT];
int positions[COUNT];

#if TEAM > 1
shared KEY teamKeys[COUNT * THREADS];
shared int teamPositions[COUNT * THREADS];

int slotOf(int place, int owner) { return place * THREADS + owner * TEAMS + team; }

void share() {
  UNROLL for (int place = 0; place < COUNT; ++place) {
    teamKeys[slotOf(place, member)] = keys[place];
    teamPositions[slotOf(place, member)] = positions[place];
  }
}
#endif

// An element that `losesTies` saves the comparison of positions.
void insert(KEY key, int position, const bool losesTies) {
  UNROLL for (int place = COUNT - 1; place >= 0; --place) {
    bool isBefore = isLess(key, keys[place]);
    if (!losesTies)
      isBefore = key == keys[place] ? position < positions[place] : isBefore;
    if (place + 1 < COUNT) {
      int next = min(place + 1, COUNT - 1);
      keys[next] = isBefore ? keys[place] : keys[next];
      positions[next] = isBefore ? positions[place] : positions[next];
    }
    keys[place] = isBefore ? key : keys[place];
    positions[place] = isBefore ? position : positions[place];
  }
}

void clear() {
  UNROLL for (int place = 0; place < COUNT; ++place) {
    keys[place] = LAST_KEY;
    positions[place] = LENGTH;
  }
}

KEY keyAt(int position, SCALAR value) {
  return LENGTH % (4 * TEAM * SPAN) == 0 || position < LENGTH ? keyOf(value) : LAST_KEY;
}

void main() {
  placeTeam(workgroupIndex());
  clear();
  [[dont_unroll]] for (int start = 0; start < ITEMS; start += TEAM * SPAN) {
    VECTOR values[SPAN];
    UNROLL for (int step = 0; step < SPAN; ++step)
      values[step] = loadInput(line, min(start + step * TEAM + member, ITEMS - 1));
    // A thread's positions ascend, and only an integer can tie with an empty place.
    UNROLL for (int step = 0; step < SPAN; ++step) {
      int first = 4 * (start + step * TEAM + member);
      KEY best = LAST_KEY;
      UNROLL for (int lane = 0; lane < 4; ++lane) {
        KEY key = keyAt(LENGTH % 4 == 0 ? first : first + lane, values[step][lane]);
        if (BY_ITEMS == 0)
          insert(key, first + lane, FLOAT != 0);
        best = isLess(key, best) ? key : best;
      }
      if (BY_ITEMS != 0)
        insert(best, first, FLOAT != 0);
    }
  }

#if TEAM > 1
  // The threads are dealt out anew, so that those with nothing left to do are whole subgroups.
  share();
  barrier();
  placeTeam(workgroupIndex(), true);
  if (member < TEAM / 2)
    UNROLL for (int place = 0; place < COUNT; ++place) {
      keys[place] = teamKeys[slotOf(place, member)];
      positions[place] = teamPositions[slotOf(place, member)];
    }
  [[dont_unroll]] for (int rest = TEAM / 2; rest > 0; rest /= 2) {
    if (member < rest) {
      UNROLL for (int place = 0; place < COUNT; ++place)
        insert(teamKeys[slotOf(place, member + rest)], teamPositions[slotOf(place, member + rest)], false);
      share();
    }
    if (rest > 1)
      barrier();
  }
#endif

  if (!lineExists || member != 0)
    return;
#if BY_ITEMS
  int firsts[COUNT] = positions;
  VECTOR values[COUNT];
  UNROLL for (int place = 0; place < COUNT; ++place)
    values[place] = loadInput(line, firsts[place] >> 2);
  clear();
  UNROLL for (int place = 0; place < COUNT; ++place)
    UNROLL for (int lane = 0; lane < 4; ++lane)
      insert(keyAt(firsts[place] + lane, values[place][lane]), firsts[place] + lane, false);
#endif
  UNROLL for (int place = 0; place < COUNT; ++place)
    storeOutput(line, place, positions[place]);
}
