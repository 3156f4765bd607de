// A wave passes through two slits. The script saves an animation of it, and plots what reaches the far side.
//
//   kiln run scripts/ripples.js [FOLDER]
import { animation, plot } from "kiln/plot";
import { assertClose } from "kiln/test";
import { interpreted, outputPath } from "./lib/example.js";

const n = interpreted ? 24 : 192;
const frames = interpreted ? 3 : 60, stepsPerFrame = 8;

const { advance } = gpu.compile(
  `
  // Overwrites the field of one step ago with that of the next step.
  kernel void advance(global float *other, global const float *now, global float *energy, int step) {
    int x = get_global_id(0) + 1, y = get_global_id(1) + 1, i = y * N + x;
    float fromMiddle = fabs(y - (N - 1) / 2.0f);
    float drag = 0.3f * max(0.0f, 1 - 8.0f * min(N - x, min(y, N - 1 - y)) / N); // the edges swallow the wave
    float pull = now[i - 1] + now[i + 1] + (now[i - N] + now[i + N]) - 4 * now[i];
    float next = now[i] + (1 - drag) * (now[i] - other[i]) + 0.4f * pull;
    if (x == 1) next = sinpi(step / 10.0f) / 2;
    if (x == N / 6 && fabs(fromMiddle - N / 10) > N / 48 + 1) next = 0;
    other[i] = next;
    energy[i] += next * next;
  }`,
  { defines: { N: n } },
);

const [now, other, energy] = Array.from({ length: 3 }, () => gpu.buffer("float", [n, n]));
const folder = outputPath(kiln.args[0], "ripples");

using movie = animation(`${folder}/wave.png`, { fps: 20, colormap: "diverging", range: [-1, 1], scale: 2 });
for (let step = 1; step <= frames * stepsPerFrame; step++) {
  advance([n - 2, n - 2], other, now, energy, step);
  now.swap(other);
  if (step % stepsPerFrame === 0) movie.addHeatmap(now, { title: `Step ${step}`, label: "height" });
}

// Columns are strided views, which a plot reads like any buffer.
const near = energy.slice(null, n / 2), far = energy.slice(null, (3 * n) / 4);
plot(`${folder}/fringes.svg`, { y: { near, far }, title: "Behind the slits", xlabel: "row", ylabel: "sum of height²" });

assertClose(near, near.read().reverse(), { atol: 1e-3 }); // the slits are each other's mirror image
console.log(`Saved ${movie.frames} frames in ${movie.path}, and the fringes beside it. A browser shows both.`);
