// kernels.ptx is what NVIDIA's OpenCL 580 makes of this file for an H100.
#define I get_global_id(0)

// Each work-item keeps to its own elements.
kernel void scale(global float *x, float a) { x[I] *= a; }
kernel void shift(global float *x, float a) { x[I] += a; }
kernel void saxpy(global float *y, global const float *x, float a, int n) {
  int i = I;
  if (i < n) y[i] += a * x[i];
}
kernel void wide(global double *y, global const float *x, ulong n) {
  if (I < n) y[I] = x[I];
}
kernel void by_group(global int *out, uint n) {
  uint i = get_group_id(0) * get_local_size(0) + get_local_id(0);
  if (i < n) out[i] += i;
}
kernel __attribute__((reqd_work_group_size(256, 1, 1))) void fixed_group(global int *out, ulong n) {
  ulong i = (ulong)get_group_id(0) * 256 + (uint)get_local_id(0);
  if (i < n) out[i] ^= 5;
}
kernel void plane(global float *out, global const float *in, int w, int h) {
  int x = I, y = get_global_id(1);
  if (x >= w || y >= h) return;
  out[y * w + x] = in[y * w + x] + 1;
}
kernel void pairs(global int *x) {
  int first = x[2 * I];
  x[2 * I] = x[2 * I + 1];
  x[2 * I + 1] = first;
}
kernel void rows(global int *x, int width) {
  for (int k = 0; k < width; k++) x[I * width + k] += k;
}
kernel void clamp_low(global float *x) {
  if (x[I] < 0.5f) x[I] = 0;
}
kernel void fill(global uint *out, uint value) { out[I] = value; }
kernel void copy1(global uchar *out, global const uchar *in) { out[I] = in[I]; }
kernel void copy16(global uint4 *out, global const uint4 *in) { out[I] = in[I]; }
kernel void fill16(global uint4 *out, uint4 value) { out[I] = value; }
kernel void narrow(global char *c, global short *s, char by) {
  s[I] += c[I] * by;
  c[I] = s[I] >> 3;
}
kernel void ids(global uint *out) {
  uint hash = get_work_dim();
  for (int d = 0; d < 3; d++)
    hash = (((hash * 31 + get_local_id(d)) * 31 + get_group_id(d)) * 31 + get_num_groups(d)) * 31 + get_local_size(d) +
           7 * get_global_offset(d) + 11 * get_global_size(d);
  out[get_global_id(1) * 128 + I] = hash;
}

// Near misses.
kernel void neighbour(global int *x, int by) { x[I] += x[I + by]; }
kernel void wraps(global int *x) { x[(uchar)I] = 1; }
kernel void overflows(global int *x, uint by) { x[(uint)I * by] = 1; }
kernel void halves(global int *x) { x[I / 2] = 1; }
kernel void scatter(global int *x, global const int *at) { x[at[I]] = 1; }
kernel void either(global int *a, global int *b, global const int *which) { (which[I] & 1 ? a : b)[I] = 1; }
kernel void by_local(global int *x) { x[get_local_id(0)] = 1; }
kernel void strided(global float *x, int n) {
  for (int i = I; i < n; i += get_global_size(0)) x[i] += 1;
}

// Obstacles and cooperation.
kernel void prints(global int *x) { printf("%d\n", x[I]); }
kernel void chases(global ulong *x) { *(global int *)x[I] = 1; }
kernel void leaks(global ulong *x, global int *y) { x[I] = (ulong)y; }
__attribute__((noinline)) int twice(int x) { return 2 * x; }
kernel void calls(global int *x) { x[I] = twice(x[I]); }
kernel void counts(global int *total, global const int *x) { atomic_add(total, x[I]); }
kernel void polls(volatile global int *x) { x[I] += 1; }
kernel void fences(global int *x) {
  x[I] = 1;
  mem_fence(CLK_GLOBAL_MEM_FENCE);
}
kernel void tree(global float *out, global const float *in, local float *part) {
  uint id = get_local_id(0);
  part[id] = in[I];
  for (uint step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < step) part[id] += part[id + step];
  }
  if (id == 0) out[get_group_id(0)] = part[0];
}
kernel void tile_sum(global float *out, global const float *in, int n) {
  local float part[64];
  float sum = 0;
  int id = get_local_id(0), first = get_group_id(0) * 512;
  for (int i = first + id; i < min(n, first + 512); i += 64) sum += in[i];
  part[id] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id > 0) return;
  for (int k = 1; k < 64; k++) sum += part[k];
  out[get_group_id(0)] = sum;
}

// Loops and neighbours.
kernel void row_sums(global float *sums, global const float *a, int n) {
  for (int k = 0; k < n; k++) sums[I] += a[I * n + k];
}
kernel void product(global float *c, global const float *a, global const float *b, int n) {
  int x = I, y = get_global_id(1);
  if (x < n && y < n)
    for (int k = 0; k < n; k++) c[y * n + x] += a[y * n + k] * b[k * n + x];
}
kernel void blur(global float *out, global const float *in, int n) {
  int x = I, y = get_global_id(1), at = y * n + x;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1) out[at] = in[at - 1] + in[at + 1] + in[at - n] + in[at + n];
}
kernel void triangle(global int *out, global const int *in, int n) {
  for (int j = I; j < n; j++)
    for (int k = 0; k < n; k++) out[I * n + j] += in[k * n + j] ^ k;
}
kernel void collatz(global uint *x) {
  uint steps = 0;
  for (uint v = x[I] % 1000 + 1; v != 1; steps++) v = v & 1 ? 3 * v + 1 : v / 2;
  x[I] = steps;
}
constant int squares[4] = {0, 1, 4, 9};
kernel void tables(global int *x, constant int *more) {
  int own[8];
  for (int k = 0; k < 8; k++) own[k] = more[k] + I;
  x[I] = own[x[I] & 7] + squares[I & 3];
}

// Rounding.
kernel void less_product(global float *x, global const float *y, float a) { x[I] -= a * y[I]; }
kernel void cross(global float *x, global const float *y, float a, float b) { x[I] = a * x[I] - b * y[I]; }
kernel void shared_product(global float *x, global float *y, float a) {
  float p = a * x[I];
  if (y[I] > 0.5f) y[I] -= p;
  x[I] = p;
}
kernel void mean(global float *x, int n) { x[I] /= n; }
kernel void waves(global float *x) { x[I] = sin(x[I]) + exp(x[I]); }
kernel void waves64(global double *x) { x[I] = sin(x[I]) + pow(x[I], 1.5); }
kernel void negate(global float *x) { x[I] = -x[I]; }
