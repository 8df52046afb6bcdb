// A dense layer on one pixel for each workgroup. A team of TEAM threads computes four outputs, each
// thread taking WIDTH inputs at a step. Under TEAMS_INNER, neighbouring threads are in different teams,
// which suits weights that lie along the outputs.
//
// If HIDDEN_TEAM is set, an earlier layer comes first. Every workgroup computes all of it, in teams
// of that size, which is cheaper than a dispatch while the layer is small.
#include "include/sliding.glsl"

#define VECTOR vec4
#define combine(how, a, b) (a + b)
#include "include/team.glsl"

const int PARTS = WIDTH / 4, VECTORS = CEIL_DIV(INPUTS, WIDTH), BATCH = 32 / WIDTH;
const int SLICES = CEIL_DIV(OUTPUTS, 4), TEAMS = THREADS / TEAM;

vec4 products(vec4 x[PARTS], vec4 w[4 * PARTS]) {
  vec4 result;
  EACH(o, 4) {
#if WIDTH == 8
    result[o] = dot(x[0], w[2 * o]) + dot(x[1], w[2 * o + 1]);
#else
    // Unpacking keeps the arithmetic busy, and one chain takes the fewest instructions.
    result[o] = x[0].x * w[PARTS * o].x;
    UNROLL for (int i = 1; i < WIDTH; ++i)
      result[o] += x[i / 4][i % 4] * w[PARTS * o + i / 4][i % 4];
#endif
  }
  return result;
}

// Adds to `total` the `product` of each input vector `c` of this thread, out of `count`. Loads go in
// batches, so that they wait for memory together.
#define SUM_VECTORS(total, product, member, team, count)                           \
  for (int first = 0; first < (count); first += BATCH * (team)) {                  \
    EACH(step, min(CEIL_DIV(count, team), BATCH)) {                                \
      int wanted = first + step * (team) + (member), c = min(wanted, (count) - 1); \
      vec4 term = product;                                                         \
      total += wanted < (count) ? term : vec4(0);                                  \
    }                                                                              \
  }

#if HIDDEN_TEAM
shared vec4 hidden[2 * VECTORS];

void computeHidden(ivec4 at) {
  const int slices = CEIL_DIV(INPUTS, 4);
  int member = modulo(threadIndex(), HIDDEN_TEAM);
  for (int first = 0; first < slices; first += THREADS / HIDDEN_TEAM) {
    int wantedSlice = first + quotient(threadIndex(), HIDDEN_TEAM);
    int slice = min(wantedSlice, slices - 1);
    passHiddenData early = passHiddenFetch(0, slice, at);
    vec4 total = vec4(0);
    SUM_VECTORS(total, products(loadInput(0, c, at), loadHiddenWeights(0, slice, 0, c)), member,
                HIDDEN_TEAM, CEIL_DIV(FIRST_INPUTS, 8))
    total = combineTeam(0, total, member, HIDDEN_TEAM, 1, member == 0);
    if (member == 0 && wantedSlice < slices)
      hidden[slice] = passHidden(0, slice, at, total, early);
  }
  if (slices % 2 != 0 && threadIndex() == 0)
    hidden[2 * VECTORS - 1] = vec4(0);
  barrier();
}
#define INPUT_VECTOR vec4[2](hidden[2 * c], hidden[2 * c + 1])
#else
#define INPUT_VECTOR loadInput(group, c, at)
#endif

void main() {
  if (isSpareWorkgroup())
    return;
  int index = workgroupIndex();
  int team = threadIndex(), member = threadIndex();
  if (TEAMS_INNER != 0)
    team = takeDigit(member, TEAMS);
  else
    member = takeDigit(team, TEAM);
  int wantedSlice = takeDigit(index, CEIL_DIV(SLICES, TEAMS)) * TEAMS + team;
  int slice = min(wantedSlice, SLICES - 1);
  int group = takeDigit(index, GROUPS);
  ivec4 at = pixelAt(index, CONV.result);

  storeOutputData early = storeOutputFetch(group, slice, at);
  loadWeightsData firstWeights = loadWeightsFetch(group, slice, 0, min(member, VECTORS - 1));
#if HIDDEN_TEAM
  computeHidden(at);
#endif
  vec4 total = vec4(0);
  SUM_VECTORS(total,
              products(INPUT_VECTOR, VECTORS <= BATCH * TEAM && step == 0
                                         ? loadWeights(group, slice, 0, c, firstWeights)
                                         : loadWeights(group, slice, 0, c)),
              member, TEAM, VECTORS)
  total = combineTeam(0, total, member, TEAM, TEAMS_INNER != 0 ? TEAMS : 1, member == 0);
  if (member == 0 && wantedSlice < SLICES)
    storeOutput(group, slice, at, total, early);
}
