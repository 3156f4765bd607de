// Two kernels that take about 100 µs on an H100. The argument scales their work.
import { bench } from "kiln/bench";

const scale = Number(kiln.args[0] ?? 1);
const isGPU = gpu.info.type === "gpu";

const { spin, saxpy } = gpu.compile(`
  kernel void spin(global float *x, uint steps) {
    float value = x[get_global_id(0)];
    for (uint i = 0; i < steps; i++) value = value * 0.5f + 1;
    x[get_global_id(0)] = value;
  }

  kernel void saxpy(global float *y, global const float *x, float a) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
  }`);

const steps = Math.round(scale * (isGPU ? 9500 : 1000));
bench("compute-bound", (x) => spin(x.length, x, steps), {
  setup: () => gpu.buffer("float", gpu.info.computeUnits * (isGPU ? 2048 : 64)),
});

const n = 1024 * Math.round(scale * (isGPU ? 22000 : 1000));
bench("memory-bound", ({ x, y }) => saxpy(n, y, x, 2), {
  setup: () => ({ x: gpu.buffer("float", n).fill(1), y: gpu.buffer("float", n) }),
});
