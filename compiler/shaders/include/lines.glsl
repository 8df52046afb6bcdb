// A team of TEAM threads works along each of LINES lines of LENGTH elements. An item is four
// consecutive elements of a line. Under LINES_INNER, neighbouring threads take neighbouring lines.

const int TEAMS = THREADS / TEAM, ITEMS = CEIL_DIV(LENGTH, 4);
// How far apart the threads of a team are.
const int MEMBER_STRIDE = LINES_INNER != 0 ? TEAMS : 1;

int member, team, line;
bool lineExists;

// Places the workgroup on the lines from `group` * TEAMS on. Spare teams repeat the last line.
void placeTeam(int group, const bool linesInner) {
  member = linesInner ? quotient(threadIndex(), TEAMS) : modulo(threadIndex(), TEAM);
  team = linesInner ? modulo(threadIndex(), TEAMS) : quotient(threadIndex(), TEAM);
  lineExists = group * TEAMS + team < LINES;
  line = min(group * TEAMS + team, LINES - 1);
}

void placeTeam(int group) { placeTeam(group, LINES_INNER != 0); }
