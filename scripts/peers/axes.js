// Reductions along axes, masks and indices. axes.py is the twin.
import { argmin, argsort, expr, filter, matmul, max, mean, random, scan, scatterAdd, std, sum, take } from "kiln/array";
import { medianMs, report } from "./peer.js";

const ON_GPU = gpu.info.type === "gpu";
const LENGTH = ON_GPU ? 1 << 26 : 1 << 24, CALLS = ON_GPU ? 10 : 1;
const WIDTHS = [3, 8, 100, ON_GPU ? 8192 : 4096, 50257, LENGTH / 8];
const flat = random(LENGTH, { seed: 1 });

/**
 * @param {string} name
 * @param {() => DeviceBuffer} call
 * @param {DeviceBuffer} [kept] a result that is not to be released
 * @returns {void}
 */
function measure(name, call, kept) {
  const ms = medianMs(() => {
    for (let i = 0; i < CALLS; i++) {
      const result = call();
      if (result !== kept) result.release();
    }
  }, 5);
  report(name, "Kiln", ms * 1000 / CALLS, "µs");
}

/** @type {(...shape: number[]) => DeviceBuffer} */
const shaped = (...shape) => flat.subarray(0, shape.reduce((a, b) => a * b)).reshape(shape);

const spare = gpu.buffer("float", LENGTH);
measure("copy", () => spare.copy(flat), spare);
measure("mask half", () => {
  using mask = expr`${flat} > 0.5`;
  return filter(flat, mask);
});
for (const width of WIDTHS) {
  const rows = Math.floor(LENGTH / width), x = shaped(rows, width);
  for (const axis of [0, 1]) {
    const where = `axis ${axis}, ${rows} x ${width}`;
    measure(`sum ${where}`, () => sum(x, { axis }));
    measure(`max ${where}`, () => max(x, { axis }));
    measure(`argmin ${where}`, () => argmin(x, { axis }));
    measure(`std ${where}`, () => std(x, { axis }));
  }
}
const images = shaped(LENGTH >> 18, 64, 64, 64), rows = shaped(LENGTH >> 8, 256), small = shaped(LENGTH >> 8, 4, 4);
measure("mean of each channel", () => mean(images, { axis: [0, 2, 3] }));
measure("scan axis 0", () => scan(rows, { axis: 0 }));
measure("scan axis 1", () => scan(rows, { axis: 1 }));
measure("argsort rows of 256", () => argsort(rows, { axis: 1 }));
measure("matmul of 4 x 4 matrices", () => matmul(small, small));
const values = shaped(LENGTH / 4), anywhere = expr`${random(LENGTH / 4, { seed: 2, type: "int" })} & ${LENGTH - 1}`;
const few = expr`${anywhere} & 255`;
measure("take", () => take(flat, anywhere));
measure("scatterAdd anywhere", () => scatterAdd(spare, anywhere, values), spare);
measure("scatterAdd to 256 places", () => scatterAdd(spare, few, values), spare);
