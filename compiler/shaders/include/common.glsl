// What every kernel starts with. The compiler defines THREADS, WORKGROUPS and GRID_WIDTH.
#extension GL_EXT_control_flow_attributes : require
#if NATIVE_HALVES
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#endif
#if MATRIX_UNITS
#pragma use_vulkan_memory_model
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#endif

layout(local_size_x = THREADS) in;

#define UNROLL [[unroll]]
#define EACH(index, count) UNROLL for (int index = 0; index < count; ++index)
#define CEIL_DIV(a, b) (((a) + (b) - 1) / (b))
#define INFINITY uintBitsToFloat(0x7F800000u)
#define NAN uintBitsToFloat(0x7FC00000u)

// For operands that are not negative. Unsigned division by a constant is cheaper.
int quotient(int a, int b) { return int(uint(a) / uint(b)); }
int modulo(int a, int b) { return int(uint(a) % uint(b)); }

// Takes the next digit, in the given base, off the low end of `number`.
int takeDigit(inout int number, int base) {
  int digit = modulo(number, base);
  number = quotient(number, base);
  return digit;
}

int threadIndex() { return int(gl_LocalInvocationIndex); }

// Workgroups are numbered in a line, which is folded where one axis of the grid is too short. The
// spare ones at the end of the last fold must return at once.
int workgroupIndex() {
  return int(WORKGROUPS > GRID_WIDTH ? gl_WorkGroupID.y * GRID_WIDTH + gl_WorkGroupID.x
                                     : gl_WorkGroupID.x);
}
bool isSpareWorkgroup() { return WORKGROUPS > GRID_WIDTH && workgroupIndex() >= WORKGROUPS; }
int globalIndex() { return workgroupIndex() * THREADS + threadIndex(); }

#if NATIVE_HALVES
uint packHalves(vec2 pair) { return packFloat2x16(f16vec2(pair)); }
vec2 unpackHalves(uint word) { return vec2(unpackFloat2x16(word)); }
#else
// Many GPUs round packHalf2x16 towards zero, and that bias adds up over the layers. So this rounds
// to nearest first.
uint packHalves(vec2 pair) {
  uvec2 bits = floatBitsToUint(pair);
  vec2 rounded = uintBitsToFloat((bits + 0xFFFu + (bits >> 13 & 1u)) & ~0x1FFFu);
  return packHalf2x16(mix(pair, rounded, lessThan(abs(pair), vec2(INFINITY))));
}
#define unpackHalves unpackHalf2x16
#endif
