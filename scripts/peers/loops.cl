// Each work-item reads a neighbour's element, so no two launches can share a kernel.
kernel void blend(global float *to, global const float *from) {
  size_t i = get_global_id(0);
  to[i] = 0.5f * (to[i] + from[i ^ 1]);
}

kernel void count_down(global int *left) { left[0]--; }

kernel void excite(global float *field, int step) { field[get_global_id(0)] += step & 1; }

kernel void laplacian(global float *out, global const float *u, int side) {
  int x = get_global_id(0), y = get_global_id(1), i = y * side + x;
  out[i] = 4 * u[i] - (x > 0 ? u[i - 1] : 0) - (x < side - 1 ? u[i + 1] : 0) - (y > 0 ? u[i - side] : 0) - (y < side - 1 ? u[i + side] : 0);
}

kernel void diffuse(global float *out, global const float *u, int side) {
  int x = get_global_id(0), y = get_global_id(1), i = y * side + x;
  if (x > 0 && y > 0 && x < side - 1 && y < side - 1) out[i] = 0.2f * (u[i] + u[i - 1] + u[i + 1] + u[i - side] + u[i + side]);
}
