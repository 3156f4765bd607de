// Kernels as a newcomer writes them, for Kiln and PyOpenCL alike. Each takes an output, two inputs and a size.

kernel void matmul(global float *out, global const float *a, global const float *b, int n) {
  int column = get_global_id(0), row = get_global_id(1);
  out[row * n + column] = 0;
  for (int k = 0; k < n; k++) out[row * n + column] += a[row * n + k] * b[k * n + column];
}

kernel void row_sums(global float *out, global const float *a, global const float *weights, int n) {
  int row = get_global_id(0);
  out[row] = 0;
  for (int column = 0; column < n; column++) out[row] += a[row * n + column] * weights[column];
}

kernel void column_sums(global float *out, global const float *a, global const float *weights, int n) {
  int column = get_global_id(0);
  out[column] = 0;
  for (int row = 0; row < n; row++) out[column] += a[row * n + column] * weights[row];
}

kernel void stencil(global float *out, global const float *a, global const float *source, int n) {
  int x = get_global_id(0), y = get_global_id(1), at = y * n + x;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1) out[at] = 0.25f * (a[at - 1] + a[at + 1] + a[at - n] + a[at + n] - source[at]);
}

kernel void tree_dot(global float *out, global const float *a, global const float *b, int n) {
  local float sums[256];
  int lane = get_local_id(0);
  float sum = 0;
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += a[i] * b[i];
  sums[lane] = sum;
  for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < step) sums[lane] += sums[lane + step];
  }
  if (lane == 0) out[get_group_id(0)] = sums[0];
}

kernel void prime_length(global float *out, global const float *a, global const float *b, int n) {
  int i = get_global_id(0);
  out[i] = a[i] + b[n - 1 - i];
}
