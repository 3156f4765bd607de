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
      for (int y = 0; y < tile_y; y++) {
#pragma unroll
        for (int x = 0; x < tile_x; x++) sums[y][x] += in[(top + y + dy) * (n + 8) + left + x + dx];
      }
    }
  }
#pragma unroll
  for (int y = 0; y < tile_y; y++) {
#pragma unroll
    for (int x = 0; x < tile_x; x++) out[(top + y) * n + left + x] = sums[y][x] / 81;
  }
}
