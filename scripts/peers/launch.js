// The cost of a launch: 1,000 dependent launches of 1,024 items, and a wait. Replays are not fused.
import { medianMs, report } from "./peer.js";

const LAUNCHES = 1000, ITEMS = 1024, REPEATS = 31;
const { saxpy } = gpu.compile(`
  kernel void saxpy(global float *y, global const float *x, float a) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
  }`);
const x = gpu.buffer("float", ITEMS).fill(1), y = gpu.buffer("float", ITEMS);

/** @returns {void} */
function launchAll() {
  for (let i = 0; i < LAUNCHES; i++) saxpy(ITEMS, y, x, 2);
}

/**
 * @param {string} name
 * @param {string} who
 * @param {() => unknown} work
 * @returns {void}
 */
function measure(name, who, work) {
  y.fill(0);
  report(name, who, medianMs(work, REPEATS) * 1000 / LAUNCHES, "µs a launch");
  if (y.read()[ITEMS - 1] !== 2 * LAUNCHES * (REPEATS + 1)) throw new Error(`${who} computed a wrong result`);
}

measure("immediate", "Kiln", launchAll);
if (gpu.info.backend === "cuda") {
  const cuda = gpu.compile(`
    __global__ void saxpy(float *y, const float *x, float a) {
      size_t i = blockIdx.x * blockDim.x + threadIdx.x;
      y[i] += a * x[i];
    }`, { language: "cuda" }).saxpy;
  for (const [who, range] of Object.entries({ "Kiln, CUDA C": ITEMS, "Kiln, CUDA C, grid and block": { grid: ITEMS / 256, block: 256 } })) {
    measure("immediate", who, () => {
      for (let i = 0; i < LAUNCHES; i++) cuda(range, y, x, 2);
    });
  }
}
for (const mode of gpu.info.replayModes) {
  using recorded = gpu.record(launchAll, { mode, optimize: false });
  measure("replay", `Kiln, ${mode}`, () => recorded.run());
}
