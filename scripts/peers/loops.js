// Loops that the device follows: a pass of four small kernels, conjugate gradients, and a ping-pong stencil.
import { dot, expr } from "kiln/array";
import { assertEqual } from "kiln/test";
import { measureEach, medianMs, report } from "./peer.js";

const PASSES = 1000, ITEMS = 4096, REPEATS = 7;
const { blend, count_down: countDown, excite, laplacian, diffuse } = gpu.load("loops.cl");

/**
 * Reports the time of a pass, as written and optimised.
 * @param {string} name
 * @param {() => unknown} issue
 * @param {() => number} passes of the last run
 * @returns {void}
 */
function measure(name, issue, passes) {
  for (const optimize of [true, false]) {
    using work = gpu.record(issue, { optimize });
    if (optimize) work.optimize();
    report(name, optimize ? "Kiln" : "Kiln, as written", medianMs(() => work.run(), REPEATS) * 1000 / passes(), "µs a pass");
    console.error(`${name}: ${work.launches} launches`);
  }
}

/**
 * @param {string} name
 * @returns {void}
 */
function fourKernels(name) {
  const [a, b, c] = [1, 2, 3].map((value) => gpu.buffer("float", ITEMS).fill(value)), left = gpu.buffer("int", 1);
  let made = left;
  measure(name, () => {
    left.fill(PASSES);
    made = gpu.while(left, () => {
      blend(ITEMS, b, a);
      blend(ITEMS, c, b);
      blend(ITEMS, a, c);
      countDown(1, left);
    });
  }, () => PASSES);
  assertEqual(made, [PASSES]);
}

/**
 * @param {string} name
 * @returns {void}
 */
function indexed(name) {
  const field = gpu.buffer("float", ITEMS);
  measure(name, () => gpu.repeat(PASSES, (i) => excite(ITEMS, field, i)), () => PASSES);
  assertEqual(field.read()[0], PASSES * (REPEATS + 1));
}

/**
 * @param {string} name
 * @returns {void}
 */
function conjugateGradients(name) {
  const side = 256, shape = [side, side];
  const [x, residual, direction, product] = Array.from({ length: 4 }, () => gpu.buffer("float", shape));
  const [norm, nextNorm, curvature] = Array.from({ length: 3 }, () => gpu.buffer("float", 1)), going = gpu.buffer("int", 1);
  let made = going;
  measure(name, () => {
    x.fill(0);
    direction.copy(residual.fill(1));
    norm.fill(side * side);
    going.fill(1);
    made = gpu.while(going, () => {
      laplacian(shape, product, direction, side);
      dot(direction, product, { out: curvature });
      expr.into(x)`${x} + ${norm} / ${curvature} * ${direction}`;
      expr.into(residual)`${residual} - ${norm} / ${curvature} * ${product}`;
      dot(residual, residual, { out: nextNorm });
      expr.into(direction)`${residual} + ${nextNorm} / ${norm} * ${direction}`;
      expr.into(going)`${nextNorm} > ${1e-12 * side * side}`;
      norm.swap(nextNorm);
    }, { max: 10 * side });
  }, () => made.read()[0]);
  console.error(`${name}: ${made.read()[0]} iterations`);
}

/**
 * @param {number} side
 * @returns {(name: string) => void}
 */
const pingPong = (side) => (name) => {
  const shape = [side, side], now = gpu.buffer("float", shape).fill(1), next = gpu.buffer("float", shape).fill(1);
  const steps = gpu.info.type === "gpu" ? PASSES : 100;
  const step = () => {
    diffuse(shape, next, now, side);
    now.swap(next);
  };
  using twoSteps = gpu.record(() => {
    diffuse(shape, next, now, side);
    diffuse(shape, now, next, side);
  }).optimize();
  using even = gpu.record(() => gpu.repeat(steps, step)).optimize();
  using odd = gpu.record(() => gpu.repeat(steps + 1, step)).optimize();
  const always = gpu.from([1], "int"), first = now.subarray(0, 1);
  using tested = gpu.record(() => gpu.while(always, step, { max: steps })).optimize();
  report(name, "Kiln", medianMs(() => (even.run(), first.read()), REPEATS) * 1000 / steps, "µs a pass");
  report(name, "Kiln, an odd count", medianMs(() => (odd.run(), first.read()), REPEATS) * 1000 / (steps + 1), "µs a pass");
  report(name, "Kiln, with a condition", medianMs(() => (tested.run(), first.read()), REPEATS) * 1000 / steps, "µs a pass");
  report(name, "Kiln, two steps written out", medianMs(() => (twoSteps.run(steps / 2), first.read()), REPEATS) * 1000 / steps, "µs a pass");
};

measureEach({
  "four kernels until a flag falls": fourKernels,
  "one kernel that takes the index": indexed,
  "conjugate gradients, 256x256": conjugateGradients,
  "ping-pong, 256x256": pingPong(256),
  "ping-pong, 2000x2000": pingPong(2000),
});
