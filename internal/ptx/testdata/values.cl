typedef struct { char tag; float3 position; double weight; short counts[5]; } Body;
typedef struct { uchar a, b, c; } Small;

kernel void structs(global double *out, char c, Body body, Small small, short s) {
  size_t i = get_global_id(0);
  out[i] = c + body.tag + body.position.z + body.weight + body.counts[i % 5] + small.c + s;
}

kernel void vectors(global float *out, uchar3 a, float3 b, ushort c, long2 d, float16 e, double16 f, char2 g) {
  out[get_global_id(0)] = a.z + b.y + c + d.y + e.sf + f.sa + g.y;
}

kernel void maths(global double *out, global const uint *in) {
  size_t i = get_global_id(0);
  double x = in[i];
  float y = in[i] % 1000 / 7.0f;
  out[i] = sin(x) + sqrt(x) / 3 + y * y + y + cos(y) / (y + 1) + native_exp(-y);
}

__attribute__((reqd_work_group_size(32, 2, 1)))
kernel void shuffled(global uint *out, global const uint *in) {
  size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
  uint other;
  asm volatile("{ .reg .b32 t; shfl.sync.bfly.b32 t, %1, 1, 31, -1; mov.b32 %0, t; }" : "=r"(other) : "r"(in[i]));
  out[i] = other;
}
