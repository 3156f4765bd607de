// A 9x9 box blur in tiles, as either OpenCL C or CUDA C. The input has a border of 4.
#ifdef __OPENCL_VERSION__
#define ENTRY __kernel
#define GLOBAL __global
#define X get_global_id(0)
#define Y get_global_id(1)
#else
#define ENTRY __global__
#define GLOBAL
#define X (blockIdx.x * blockDim.x + threadIdx.x)
#define Y (blockIdx.y * blockDim.y + threadIdx.y)
#endif

ENTRY void blur(GLOBAL float *out, GLOBAL const float *in, int n) {
  int left = X * tile_x, top = Y * tile_y;
  float sums[tile_y][tile_x] = {{0}};
  for (int dy = 0; dy < 9; dy++) {
#pragma unroll
    for (int dx = 0; dx < 9; dx++) {
#pragma unroll
      for (int i = 0; i < tile_y * tile_x; i++) sums[i / tile_x][i % tile_x] += in[(top + i / tile_x + dy) * (n + 8) + left + i % tile_x + dx];
    }
  }
#pragma unroll
  for (int i = 0; i < tile_y * tile_x; i++) out[(top + i / tile_x) * n + left + i % tile_x] = sums[i / tile_x][i % tile_x] / 81;
}
