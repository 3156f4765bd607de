// Kiln's local sizes against the driver's, and tuning against an exhaustive sweep.
// Arguments choose sections: untuned, tuned, resolve. A summary goes to standard error.
import { report } from "./peer.js";

// The optimiser would choose local sizes of its own for launches as hot as these.
if (kiln.env.KILN_OPTIMIZE !== "0") throw new Error("this compares kernels as written: set KILN_OPTIMIZE=0");

const onGpu = gpu.info.type === "gpu";
const DESIGNED_ON = [
  ["saxpy", "gather", "logistic", "matvec"],
  ["add2d", "addByRows", "transpose", "stencil5", "convolve", "matmul", "mandelbrot"],
  ["stencil7", "reverseAxes", "scalePlanes"],
];
const HELD_OUT = [["movingAverage"], ["rotate30", "sobel", "distances", "outerProduct"], ["boxFilter3d", "transposePlanes"]];
// By the number of dimensions. The first round size is also the one that is tuned.
const ROUND = onGpu
  ? [[[1 << 24], [10_000_000]], [[4096, 4096], [2048, 2048], [3840, 2160], [3000, 3000]], [[256, 256, 256], [512, 512, 64], [200, 200, 200]]]
  : [[[1 << 20], [1_000_000]], [[1024, 1024], [800, 600]], [[128, 128, 64]]];
const AWKWARD = onGpu ? [[[16_777_259]], [[4099, 4099]], [[1031, 1031, 17]]] : [[[1_000_003]], [], []];
// These two do hundreds of steps for each work-item.
/** @type {Record<string, {round: number[][], awkward: number[][]}>} */
const SMALLER = {
  matvec: onGpu ? { round: [[32768]], awkward: [] } : { round: [[2048]], awkward: [] },
  matmul: onGpu ? { round: [[1024, 1024], [1500, 1500]], awkward: [] } : { round: [[256, 256]], awkward: [] },
};
const BATCH_MS = onGpu ? 2 : 5, ROUNDS = 7;

// A define of its own keeps the sizes tuned by an earlier run out of this one.
const program = gpu.load("localsize.cl", { defines: { RUN: Date.now() } });
const length = onGpu ? 19 << 20 : 1 << 20;
const buffers = [0, 0.3, 0.6].map((value) => gpu.buffer("float", length).fill(value));

/** @typedef {{name: string, global: number[], heldOut: boolean, label: string, args: KernelArgument[]}} Case */

/**
 * @param {"round" | "awkward"} kind
 * @returns {Case[]}
 */
function casesOf(kind) {
  return [DESIGNED_ON, HELD_OUT].flatMap((set) => set.flatMap((names, dims) => names.flatMap((name) =>
    (SMALLER[name]?.[kind] ?? (kind === "round" ? ROUND : AWKWARD)[dims]).map((global) => ({
      name, global, heldOut: set === HELD_OUT, label: `${name} ${global.join("x")}`,
      args: [...buffers, global[0], global[1] ?? 1, global[2] ?? 1],
    })))));
}

/**
 * Returns the microseconds that a launch takes in a batch of them.
 * @param {Case} launch
 * @param {Size | "driver" | null} local
 * @param {number} count
 * @returns {number}
 */
function timeBatch({ name, global, args }, local, count) {
  const kernel = program[name], range = { global, local }, start = performance.now();
  for (let i = 0; i < count; i++) kernel(range, ...args);
  gpu.sync();
  return (performance.now() - start) * 1000 / count;
}

/**
 * Times local sizes in turns, and returns the lowest time of each.
 * @param {Case} launch
 * @param {(Size | "driver" | null)[]} locals
 * @param {number} rounds
 * @returns {number[]}
 */
function race(launch, locals, rounds) {
  const times = locals.map(() => Infinity);
  for (let round = 0; round < rounds; round++) {
    for (const [i, local] of locals.entries()) {
      // Compiling for a size, and NVIDIA's switch between CUDA and OpenCL, are not the size's doing.
      const single = Math.min(timeBatch(launch, local, 1), times[i]);
      times[i] = Math.min(times[i], timeBatch(launch, local, Math.ceil(BATCH_MS * 1000 / single)));
    }
  }
  return times;
}

/**
 * @param {string} title
 * @param {{launch: Case, ratio: number}[]} results
 * @returns {void}
 */
function summarize(title, results) {
  for (const [set, chosen] of Object.entries({ all: results, "held out": results.filter(({ launch }) => launch.heldOut) })) {
    if (chosen.length === 0) continue;
    const mean = Math.exp(chosen.reduce((sum, { ratio }) => sum + Math.log(ratio), 0) / chosen.length);
    const worst = chosen.reduce((a, b) => (b.ratio < a.ratio ? b : a));
    console.error(`${title}, ${set} (${chosen.length}): geometric mean ${mean.toFixed(3)}, lowest ${worst.ratio.toFixed(3)} (${worst.launch.label})`);
  }
}

/** @returns {void} */
function untuned() {
  const groups = {
    "round 2D and 3D": casesOf("round").filter(({ global }) => global.length > 1),
    "round 1D": casesOf("round").filter(({ global }) => global.length === 1),
    awkward: casesOf("awkward"),
  };
  for (const [title, cases] of Object.entries(groups)) {
    summarize(`speed over the driver's size, ${title}`, cases.map((launch) => {
      const [kiln, driver] = race(launch, [null, "driver"], title === "awkward" ? 3 : ROUNDS);
      report(launch.label, "Kiln", kiln, "µs");
      report(launch.label, "driver's size", driver, "µs");
      return { launch, ratio: driver / kiln };
    }));
  }
}

/**
 * Lists every valid local size of a range whose sides are powers of two.
 * @param {number[]} global
 * @param {number} room the most work-items in a group
 * @param {number} [dimension]
 * @returns {number[][]}
 */
function allSizes(global, room, dimension = 0) {
  if (dimension === global.length) return [[]];
  const sizes = [];
  for (let side = 1; side <= Math.min(room, global[dimension], gpu.info.maxWorkItemSizes[dimension]); side *= 2) {
    sizes.push(...allSizes(global, room / side, dimension + 1).map((rest) => [side, ...rest]));
  }
  return sizes;
}

/** @returns {void} */
function tuned() {
  // CPU drivers compile a kernel for each size, which makes a 3D sweep take minutes.
  const cases = casesOf("round").filter(({ name, global }, i, all) => name !== all[i - 1]?.name && (onGpu || global.length < 3));
  let trials = 0, swept = 0;
  summarize("tuned speed over the best of a sweep", cases.map((launch) => {
    const kernel = program[launch.name], result = kernel.tune(launch.global, ...launch.args);
    const sizes = allSizes(launch.global, Math.min(kernel.maxWorkGroupSize, 4096));
    const screened = sizes.map((local) => {
      const once = () => gpu.time(() => kernel({ global: launch.global, local }, ...launch.args));
      return { local, ms: Math.min(once(), once(), once()) };
    });
    const leaders = screened.sort((a, b) => a.ms - b.ms).slice(0, 5).map(({ local }) => local);
    const [kiln, ...others] = race(launch, [null, ...leaders], ROUNDS);
    report(`${launch.label}, tuned`, "Kiln", kiln, "µs");
    report(`${launch.label}, tuned`, "exhaustive sweep", Math.min(...others), "µs");
    trials += result.trials.length;
    swept += sizes.length;
    return { launch, ratio: Math.min(...others) / kiln };
  }));
  console.error(`tuning tried ${trials} sizes where the sweeps tried ${swept}`);
}

/**
 * A launch with its size left out costs a repeated resolve. Two ranges alternate, so that it is not just the last one's.
 * @returns {void}
 */
function resolve() {
  const LAUNCHES = 2000, { saxpy } = program, args = [...buffers, 0, 0, 0];
  const sides = [true, false].map((explicit) => [1024, 2048].map((global) => ({
    global, local: explicit ? saxpy.suggestLocalSize(global, ...args).local?.[0] : null,
  })));
  const times = [Infinity, Infinity];
  for (let round = 0; round < 25; round++) {
    for (const [side, ranges] of sides.entries()) {
      const start = performance.now();
      for (let i = 0; i < LAUNCHES; i++) saxpy(ranges[i & 1], ...args);
      gpu.sync();
      times[side] = Math.min(times[side], (performance.now() - start) * 1000 / LAUNCHES);
    }
  }
  report("small launch", "Kiln", times[1], "µs");
  report("small launch", "explicit size", times[0], "µs");
  console.error(`a resolved launch takes ${(times[1] / times[0]).toFixed(3)} of the time of one with an explicit size`);
}

/** @type {Record<string, () => void>} */
const sections = { untuned, resolve, tuned };
for (const name of kiln.args.length > 0 ? kiln.args : Object.keys(sections)) {
  if (!Object.hasOwn(sections, name)) throw new Error(`no section ${name}; there are ${Object.keys(sections).join(", ")}`);
  sections[name]();
}
