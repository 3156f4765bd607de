// Heat spreads over a plate whose edges are kept cold. Two steps are recorded once and replayed.
//
//   kiln run scripts/heat.js [OUT.png]
import { heatmap } from "kiln/plot";
import { assertClose, assertEqual } from "kiln/test";
import { interpreted, outputPath, wallTime } from "./lib/example.js";

const n = interpreted ? 34 : 258; // with the edges
const pairs = interpreted ? 5 : 1000;
const rate = 0.2;

const { wave, diffuse } = gpu.compile(
  `
  kernel void wave(global float *plate, int across, int down) {
    int x = get_global_id(0), y = get_global_id(1);
    plate[y * N + x] += sinpi((float)(across * x) / (N - 1)) * sinpi((float)(down * y) / (N - 1));
  }

  kernel void diffuse(global float *next, global const float *now, float rate) {
    int i = (get_global_id(1) + 1) * N + get_global_id(0) + 1;
    next[i] = now[i] + rate * (now[i - 1] + now[i + 1] + now[i - N] + now[i + N] - 4 * now[i]);
  }`,
  { defines: { N: n } },
);

const waves = [
  [1, 1],
  [3, 2],
  [4, 7],
];
const plate = gpu.buffer("float", [n, n]);
const spare = gpu.buffer("float", [n, n]);

/** @returns {void} */
function reset() {
  plate.fill(0);
  for (const [across, down] of waves) wave([n, n], plate, across, down);
}

/** @returns {void} */
function twoSteps() {
  diffuse([n - 2, n - 2], spare, plate, rate);
  diffuse([n - 2, n - 2], plate, spare, rate);
}

/**
 * The exact answer: each step shrinks each sine wave by a factor of its own.
 * @param {number} x
 * @param {number} y
 * @returns {number}
 */
function exact(x, y) {
  const unit = Math.PI / (n - 1);
  let sum = 0;
  for (const [across, down] of waves) {
    const factor = 1 - rate * (4 - 2 * Math.cos(across * unit) - 2 * Math.cos(down * unit));
    sum += factor ** (2 * pairs) * Math.sin(across * unit * x) * Math.sin(down * unit * y);
  }
  return sum;
}

// No local size is given, so one is chosen here and frozen.
const recorded = gpu.record(twoSteps);
recorded.run(); // some drivers finish compiling at the first launch

reset();
const launchedMs = wallTime(() => {
  for (let i = 0; i < pairs; i++) twoSteps();
});
const launched = plate.read();

reset();
const replayedMs = wallTime(() => recorded.run(pairs));

assertEqual(plate, launched);
const row = Math.floor(n / 3);
const expected = Array.from({ length: n }, (_, x) => exact(x, row));
assertClose(plate.subarray(row * n, (row + 1) * n), expected, { atol: 1e-4 });

const path = outputPath(kiln.args[0], "heat.png");
heatmap(path, plate, { title: `After ${2 * pairs} steps`, label: "temperature" });

const { local, localSource } = recorded.commands[0];
console.log(`${2 * pairs} steps of a ${n}x${n} plate on ${gpu.info.name}`);
console.log(`local size           ${local?.join("x")} (${localSource})`);
console.log(`launched one by one  ${launchedMs.toFixed(1)} ms`);
console.log(`replayed             ${replayedMs.toFixed(1)} ms (${recorded.mode})`);
console.log(`Both match the exact solution. Saved ${path}`);
