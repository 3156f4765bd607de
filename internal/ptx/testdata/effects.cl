kernel void saxpy(global float *y, global const float *x, float a) {
  size_t i = get_global_id(0);
  y[i] += a * x[i];
}

kernel void cast_away(global const uint *a, global const uint *b) { ((global uint *)a)[get_global_id(0)] = b[0]; }

kernel void scatter(global uint *out, global const ulong *index, global uint *in) {
  size_t i = get_global_id(0);
  out[index[i]] = in[i];
}

kernel void choose(global uint *a, global uint *b, global uint *in) { (in[0] ? a : b)[get_global_id(0)] = 1; }

kernel void escape(global ulong *out, global const uint *in) { out[0] = (ulong)in; }

kernel void chase(global const ulong *pointers) { *(global uint *)pointers[0] = 1; }

kernel void prints(int n) { printf("%d %s %5.2f %lu%%\n", n, "text", 1.5f, 1UL << 40); }

kernel void prints_vector(int n) { printf("%v2d\n", (int2)(n, 2)); }

kernel void prints_status(global int *out) { out[0] = printf("%d %d\n", 1, 2); }

kernel void sample(global float4 *out, read_only image2d_t image, sampler_t sampler) {
  out[get_global_id(0)] = read_imagef(image, sampler, (int2)(get_global_id(0), 0));
}

constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

kernel void invert(write_only image2d_t to, read_only image2d_t from) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(to, at, 1 - read_imagef(from, nearest, at));
}
