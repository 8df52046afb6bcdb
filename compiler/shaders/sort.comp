// The positions of the first COUNT elements of each line, by a merge sort of SIZE entries in shared
// memory. An entry finds its place in a merge by bisecting the other run. Runs keep their first KEPT.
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
    int merged = min(2 * run, KEPT);
    KEY ownKeys[TURNS];
    int ownPositions[TURNS], targets[TURNS];
    UNROLL for (int turn = 0; turn < TURNS; ++turn) {
      int entry = turn * TEAM + member;
      targets[turn] = -1;
      if (entry < entries) {
        KEY key = keys[base + entry];
        int other = base + ((entry ^ run) & -run), next = other;
        // Ties go to the left run.
        bool isRight = (entry & run) != 0;
        [[dont_unroll]] for (int step = run; step > 0; step >>= 1) {
          int stride = max(step >> 1, 1);
          KEY rival = keys[next + stride - 1];
          next += (rival == key ? isRight : isLess(rival, key)) ? stride : 0;
        }
        int rank = (entry & (run - 1)) + next - other, pair = entry & -(2 * run);
        ownKeys[turn] = key;
        ownPositions[turn] = positions[base + entry];
        targets[turn] = rank < merged ? base + (merged > run ? pair : pair >> 1) + rank : -1;
      }
    }
    barrier();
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
