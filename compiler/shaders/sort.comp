// The positions of the first COUNT elements of each line, by a merge sort of SIZE entries in shared
// memory. An entry finds its place in a merge by bisecting the other run. Runs keep their first
// KEPT, which is 2 to the power of LEVELS.
#include "include/keys.glsl"
#include "include/lines.glsl"

const int TURNS = SIZE / TEAM;

shared KEY keys[TEAMS * SIZE];
shared int positions[TEAMS * SIZE];

void main() {
  placeTeam(workgroupIndex());
  int base = team * SIZE;
  UNROLL for (int turn = 0; turn < CEIL_DIV(TURNS, 4); ++turn) {
    int item = turn * TEAM + member;
    VECTOR values = loadInput(line, min(item, ITEMS - 1));
    if (4 * item < SIZE)
      UNROLL for (int lane = 0; lane < 4; ++lane) {
        int position = 4 * item + lane;
        keys[base + position] = position < LENGTH ? keyOf(values[lane]) : LAST_KEY;
        positions[base + position] = position;
      }
  }
  barrier();

  int run = 1, entries = SIZE;
  [[dont_unroll]] while (entries > run) {
    // Once runs have dropped entries, whole threads rest.
    int merged = min(2 * run, KEPT), workers = quotient(entries, TURNS);
    KEY ownKeys[TURNS];
    int ownPositions[TURNS], targets[TURNS];
    if (member < workers) {
      // A rival goes first if it is less than the bound. Ties go to the left run.
      KEY bounds[TURNS];
      int next[TURNS];
      UNROLL for (int turn = 0; turn < TURNS; ++turn) {
        int entry = turn * workers + member;
        ownKeys[turn] = keys[base + entry];
        ownPositions[turn] = positions[base + entry];
        bounds[turn] = (entry & run) != 0 ? successor(ownKeys[turn]) : ownKeys[turn];
        next[turn] = base + ((entry ^ run) & -run);
      }
      UNROLL for (int level = LEVELS - 1; level >= 0; --level)
        if (1 << level < run)
          UNROLL for (int turn = 0; turn < TURNS; ++turn)
            next[turn] += isLess(keys[next[turn] + (1 << level) - 1], bounds[turn]) ? 1 << level : 0;
      UNROLL for (int turn = 0; turn < TURNS; ++turn) {
        int entry = turn * workers + member, pair = entry & -(2 * run);
        int rivals = (next[turn] & (run - 1)) + int(isLess(keys[next[turn]], bounds[turn]));
        // The last key has no successor.
        if ((entry & run) != 0 && ownKeys[turn] == LAST_KEY)
          rivals = run;
        int rank = (entry & (run - 1)) + rivals;
        targets[turn] = rank < merged ? base + (merged > run ? pair : pair >> 1) + rank : -1;
      }
    }
    barrier();
    if (member < workers)
      UNROLL for (int turn = 0; turn < TURNS; ++turn)
        if (targets[turn] >= 0) {
          keys[targets[turn]] = ownKeys[turn];
          positions[targets[turn]] = ownPositions[turn];
        }
    barrier();
    entries = merged > run ? entries : entries >> 1;
    run = merged;
  }

  if (lineExists)
    for (int place = member; place < COUNT; place += TEAM)
      storeOutput(line, place, positions[base + place]);
}
