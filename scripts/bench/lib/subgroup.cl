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

SIZED kernel void reduce_loop(global float *out, global const float *in, global uint *measured) {
  size_t i = element();
  uint size = kiln_subgroup_size();
  float value = in[i];
  if (kiln_subgroup_lane() == 0) {
    for (uint lane = 1; lane < size; lane++) value = COMBINE(value, in[i + lane]);
  }
  out[i] = value;
  if (i == 0) *measured = size;
}

SIZED kernel void reduce_intrinsic(global float *out, global const float *in, global uint *measured) {
  size_t i = element();
  uint size = kiln_subgroup_size();
  float value = in[i], all = REDUCE(value);
  out[i] = kiln_subgroup_lane() == 0 ? all : value;
  if (i == 0) *measured = size;
}
