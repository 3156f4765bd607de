#include <cuda_fp16.h>
#include <stdint.h>

typedef float real;
enum class Mode : short { Plain, Doubled };
struct Body {
  float3 place;
  int kind;
  double mass;
};

__constant__ float weights[2][2] = {{1, 2}, {3, 4}};
__device__ int total;
__device__ Body heaviest;

extern "C" __global__ void saxpy(real *y, const real *x, real a, size_t n) {
  size_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

__global__ void plane(int32_t *cells, int width) {
  int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  cells[row * width + column] += 1000 * row + column;
}

__global__ void overGrid(int *x, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) x[i] += i;
}

__global__ void place(int *x) { x[blockIdx.x * blockDim.x + threadIdx.x] = threadIdx.x; }

template <class T> __global__ void scale(T *x, T by) { x[blockIdx.x * blockDim.x + threadIdx.x] *= by; }

namespace physics {
__global__ void move(Body *bodies, Body change, float3 by, Mode mode, bool weigh) {
  Body &b = bodies[blockIdx.x * blockDim.x + threadIdx.x];
  b.place.z += mode == Mode::Doubled ? 2 * by.z : by.z;
  b.kind += change.kind;
  if (weigh) b.mass += change.mass;
}
}

__global__ void lengths(float *out, const float3 *points) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = points[i].x + points[i].y + points[i].z;
}

__global__ void halves(__half *x, __half by, __half2 pair) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] = __hfma(x[i], by, pair.y);
}

__global__ void weigh(float *x) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] += weights[i / 2 % 2][i % 2];
}

__global__ void count(int by) { atomicAdd(&total, by); }
__global__ void keep(const Body *body) { heaviest = *body; }

__global__ void reverse(int *x, int n) {
  extern __shared__ int tile[];
  x += blockIdx.x * n;
  for (int i = threadIdx.x; i < n; i += blockDim.x) tile[i] = x[i];
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] = tile[n - 1 - i];
}

__global__ void __launch_bounds__(128) bounded(int *x) { x[blockIdx.x * blockDim.x + threadIdx.x]++; }

__device__ __noinline__ float twice(float x) { return 2 * x; }
__global__ void calls(float *x) { x[blockIdx.x * blockDim.x + threadIdx.x] = twice(x[blockIdx.x * blockDim.x + threadIdx.x]); }
