// Smooths a signal and sums it with kernels in CUDA C, beside one in OpenCL C, in one recording.
//
//   kiln run scripts/cuda.js
import { assertClose } from "kiln/test";

const N = 1 << 20, BLOCK = 256, TAPS = [0.25, 0.5, 0.25];

const source = `
  __constant__ float taps[3];

  __global__ void smooth(float *out, const float *in, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = taps[0] * in[(i + n - 1) % n] + taps[1] * in[i] + taps[2] * in[(i + 1) % n];
  }

  template <class Sum> __global__ void total(Sum *result, const float *in) {
    extern __shared__ Sum partial[];
    partial[threadIdx.x] = in[blockIdx.x * blockDim.x + threadIdx.x];
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
      __syncthreads();
      if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0) atomicAdd(result, partial[0]);
  }`;

/** @returns {void} */
function main() {
  const program = gpu.compile(source, { language: "cuda", instances: ["total<double>"] });
  const { saw } = gpu.compile("kernel void saw(global float *x) { x[get_global_id(0)] = get_global_id(0) % 16; }");
  const signal = gpu.buffer("float", N), smoothed = gpu.buffer("float", N), result = gpu.buffer("double", 1);
  program.variable("taps").write(TAPS);

  using steps = gpu.record(() => {
    saw(N, signal);
    program.smooth(N, smoothed, signal, N); // Kiln chooses the block size
    result.fill(0);
    program["total<double>"]({ grid: N / BLOCK, block: BLOCK, shared: 8 * BLOCK }, result, smoothed);
  });
  steps.run(10);

  // The taps add up to 1, so smoothing keeps the sum.
  assertClose([result.read()[0] / N, smoothed.read()[16]], [7.5, 4]);
  console.log(steps);
  console.log(`the mean is ${result.read()[0] / N}`);
}

if (gpu.info.backend === "cuda") main();
else console.log(`CUDA C needs an NVIDIA GPU, and this is ${gpu.info.name}; nothing was run`);
