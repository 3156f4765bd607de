// Recordings of element-wise kernels, fused and as written.
import { expr, random, sum } from "kiln/array";
import { measureEach, medianMs, report, timeBothWays } from "./peer.js";

const NAMES = ["scaled", "saxpy", "product", "larger", "blend", "apart", "choose", "wrap"];
const ITEMS = 1024, LAUNCHES = 1000, BODY = 4, PASSES = 1000, REPEATS = 31, A = 0.375;
const [LENGTH, CALLS] = gpu.info.type === "gpu" ? [2 ** 26, 10] : [2 ** 23, 1];
const kernels = gpu.load("fusion.cl");

/**
 * @param {number} length
 * @returns {DeviceBuffer<"float">[]}
 */
function threeBuffers(length) {
  return [1, 2, 3].map((seed) => random(length, { seed }));
}

/**
 * Times the last `launches` of a chain in which the kernels take turns, as do three buffers.
 * @param {string} name
 * @param {number} launches
 * @param {number} times
 * @returns {void}
 */
function measureChain(name, launches, times) {
  const buffers = threeBuffers(ITEMS);
  const sides = timeBothWays(name, buffers, () => {
    for (let i = LAUNCHES - launches; i < LAUNCHES; i++) kernels[NAMES[i % NAMES.length]](ITEMS, buffers[i % 3], buffers[(i + 2) % 3], A);
  }, (recorded) => recorded.run(times), REPEATS);
  for (const { who, ms } of sides) report(name, who, ms * 1000 / (launches * times), "µs a step");
}

/**
 * Each call is a replay of its own, so that the passes over memory cannot be fused.
 * @param {() => unknown} call
 * @returns {void}
 */
function callRepeatedly(call) {
  for (let i = 0; i < CALLS; i++) call();
}

/**
 * Counts each of the three buffers once. The ratio to the copy is then the share of its bandwidth.
 * @param {string} name
 * @returns {void}
 */
function measureLarge(name) {
  const [out, x, y] = threeBuffers(LENGTH);
  const sides = timeBothWays(name, [out], () => {
    kernels.scaled(LENGTH, out, x, A);
    kernels.saxpy(LENGTH, out, y, A);
    kernels.product(LENGTH, out, x, A);
    kernels.larger(LENGTH, out, y, A);
  }, (recorded) => callRepeatedly(() => recorded.run()));
  for (const { who, ms } of sides) report(name, who, 3 * CALLS * out.bytes / ms / 1e6, "GB/s");
  report(name, "device copy", 2 * CALLS * out.bytes / medianMs(() => callRepeatedly(() => out.copy(x))) / 1e6, "GB/s");
}

/**
 * @param {string} name
 * @param {(y: DeviceBuffer<"float">, x: DeviceBuffer<"float">) => unknown} step
 * @returns {void}
 */
function measureSum(name, step) {
  const x = random(LENGTH, { seed: 1 }), y = gpu.buffer("float", LENGTH), total = gpu.buffer("float", 1);
  const sides = timeBothWays(name, [y, total], () => {
    step(y, x);
    sum(y, { out: total });
  }, (recorded) => callRepeatedly(() => recorded.run()));
  for (const { who, ms } of sides) report(name, who, ms * 1000 / CALLS, "µs");
}

measureEach({
  "chain of 1,000": (name) => measureChain(name, LAUNCHES, 1),
  "1,000 passes of 4": (name) => measureChain(name, BODY, PASSES),
  "four large kernels": measureLarge,
  "kernel, then sum": (name) => measureSum(name, (y, x) => kernels.scaled(LENGTH, y, x, A)),
  "expression, then sum": (name) => measureSum(name, (y, x) => expr.into(y)`${A} * ${x}`),
});
