// Each of ROWS rows of ITEMS vectors is divided into RUNS runs. A team of TEAM threads works along each
// run, in TURNS turns. Under ALONG a vector is four elements of one row. Otherwise a row is really four,
// one in each lane. Under INTERLEAVED an item is one element, and a vector's are a team apart.
//
// A row's runs start early, at a multiple of ALIGNMENT items of the whole tensor. Under RUNS_INNER,
// neighbouring teams take the runs of one row.
#include "include/team.glsl"

const int TEAMS = THREADS / TEAM, TURN_ITEMS = INTERLEAVED != 0 ? 4 * TEAM : TEAM;
const bool RAGGED = ALIGNMENT > 1 || RUNS * TURNS * TURN_ITEMS != ITEMS;

// Set while a thread works on a batch whose items are all known to exist.
bool isInside = false;
int member, row, run;
bool rowExists;

void placeTeam(const bool backwards) {
  member = ROWS_INNER != 0 ? quotient(threadIndex(), TEAMS) : modulo(threadIndex(), TEAM);
  int index = (backwards ? WORKGROUPS - 1 - workgroupIndex() : workgroupIndex()) * TEAMS +
              (ROWS_INNER != 0 ? modulo(threadIndex(), TEAMS) : quotient(threadIndex(), TEAM));
  rowExists = uint(index) < uint(ROWS * RUNS);
  index = int(min(uint(index), uint(ROWS * RUNS - 1)));
  row = RUNS_INNER != 0 || RUNS == 1 ? quotient(index, RUNS) : modulo(index, ROWS);
  run = RUNS_INNER != 0 || RUNS == 1 ? modulo(index, RUNS) : quotient(index, ROWS);
}

int placeOn(int turn, int lane) {
  return (run * TURNS + turn) * TURN_ITEMS + (INTERLEAVED != 0 ? lane * TEAM : 0) + member -
         modulo(row * ITEMS, ALIGNMENT);
}

// Whether every member has an item there. In unrolled code this is known, and saves the tests.
bool isFull(int turn, int lane) {
  int end = turn * TURN_ITEMS + (INTERLEAVED != 0 ? lane * TEAM : 0) + TEAM;
  return !RAGGED || isInside || (RUNS == 1 && BATCH == TURNS && end <= ITEMS);
}

// This thread's item on a turn, or the last item where it has none.
int itemOn(int turn, int lane) {
  int item = placeOn(turn, lane);
  return isFull(turn, lane) ? item : int(min(uint(item), uint(ITEMS - 1)));
}

bool laneExists(int turn, int lane) {
  int item = placeOn(turn, lane);
  int along = modulo(quotient(item, AXIS_STRIDE), CEIL_DIV(AXIS_LENGTH, 4));
  return (isFull(turn, lane) || uint(item) < uint(ITEMS)) &&
         (ALONG == 0 || INTERLEAVED != 0 || AXIS_LENGTH % 4 == 0 || 4 * along + lane < AXIS_LENGTH);
}

// Gives each lane the combination of `value` over that lane's row.
VECTOR combineRow(const int how, VECTOR value, bool want) {
#if ALONG
  value = combine(how, value, VECTOR(value[1], value[0], value[3], value[2]));
  value = combine(how, value, VECTOR(value[2], value[3], value[0], value[1]));
#endif
  value = combineTeam(how, value, member, TEAM, ROWS_INNER != 0 ? TEAMS : 1, want);
  return ALONG != 0 ? VECTOR(value[0], value[0], value[0], value[0]) : value;
}
