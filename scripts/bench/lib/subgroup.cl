// Lane 0 of each sub-group gets the sum or product of its sub-group's elements. The others keep theirs.
#include <kiln/subgroup.h>

#if MULTIPLY
#define COMBINE(a, b) ((a) * (b))
#define REDUCE kiln_subgroup_multiply
#else
#define COMBINE(a, b) ((a) + (b))
#define REDUCE kiln_subgroup_add
#endif

#if REQUIRED_SIZE
#define SIZED __attribute__((intel_reqd_sub_group_size(REQUIRED_SIZE)))
#else
#define SIZED
#endif

// Each group covers consecutive elements, whatever its shape. The groups lie along y.
static size_t element(void) { return get_global_id(1) * get_local_size(0) + get_local_id(0); }

static float by_loop(global const float *own) {
  float value = *own;
  if (kiln_subgroup_lane() == 0) {
    for (uint lane = 1; lane < kiln_subgroup_size(); lane++) value = COMBINE(value, own[lane]);
  }
  return value;
}

static float by_intrinsic(global const float *own) {
  float all = REDUCE(*own);
  return kiln_subgroup_lane() == 0 ? all : *own;
}

// Every round gives the same result. It seems to depend on the one before, so that none is optimized away.
SIZED kernel void reduce(global float *out, global const float *in, global uint *measured, uint rounds, uint zero) {
  size_t i = element();
  float value = METHOD(in + i);
  for (uint round = 1; round < rounds; round++) value = METHOD(in + i + (as_uint(value) & zero));
  out[i] = value;
  if (i == 0) *measured = kiln_subgroup_size();
}
