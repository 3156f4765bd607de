// The kernels of the graphs benchmark, for Kiln and PyOpenCL alike.

kernel void saxpy(global float *y, global const float *x, float a) {
  size_t i = get_global_id(0);
  y[i] += a * x[i];
}

// The large ones take an output, an input, and the side of the square that both fill.

kernel void stencil(global float *out, global const float *in, int n) {
  int x = get_global_id(0), y = get_global_id(1), at = y * n + x;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1) out[at] = in[at - 1] + in[at + 1] + in[at - n] + in[at + n] - 4 * in[at];
}

kernel void filter(global float *out, global const float *in, int n, constant float *weights) {
  int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < 64; k++) sum += weights[k] * in[y * n + min(x + k, n - 1)];
  out[y * n + x] = sum;
}

kernel void matmul(global float *out, global const float *in, int n, local float *left, local float *right) {
  int x = get_global_id(0), y = get_global_id(1), column = get_local_id(0), row = get_local_id(1);
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    left[16 * row + column] = in[y * n + start + column];
    right[16 * row + column] = in[(start + row) * n + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++) sum += left[16 * row + k] * right[16 * k + column];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[y * n + x] = sum;
}

__attribute__((noinline)) double wave(double x) { return sin(x) + exp(-x) / (1 + x); }

kernel void waves(global float *out, global const float *in, int n) {
  int at = get_global_id(1) * n + get_global_id(0);
  double x = in[at];
  for (int k = 0; k < 8; k++) x = wave(x + k);
  out[at] = x;
}
