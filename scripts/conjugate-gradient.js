// Solves Poisson's equation on a square grid by conjugate gradients. One iteration is recorded
// and replayed: its scalars stay on the device, so the host waits only to check the residual.
//
//   kiln run scripts/conjugate-gradient.js [SIDE]
import { dot, expr, max, random } from "kiln/array";
import { interpreted } from "./lib/example.js";

const side = Number(kiln.args[0] ?? (interpreted ? 8 : 256)), shape = [side, side];
const TOLERANCE = 1e-5, ITERATIONS_PER_CHECK = 25, MOST_ITERATIONS = 20 * side;

const { laplacian } = gpu.compile(`
  kernel void laplacian(global float *out, global const float *u, int side) {
    int x = get_global_id(0), y = get_global_id(1), i = y * side + x;
    out[i] = 4 * u[i] - (x > 0 ? u[i - 1] : 0) - (x < side - 1 ? u[i + 1] : 0)
                      - (y > 0 ? u[i - side] : 0) - (y < side - 1 ? u[i + side] : 0);
  }`);

// The right-hand side comes from a known solution, so that the answer can be checked.
const solution = random(shape, { seed: 1 });
const [x, residual, direction, product] = Array.from({ length: 4 }, () => gpu.buffer("float", shape));
const [norm, nextNorm, curvature] = Array.from({ length: 3 }, () => gpu.buffer("float", 1));
laplacian(shape, residual, solution, side);
direction.copy(residual);
const firstNorm = dot(residual, residual, { out: norm }).read()[0];

const iteration = gpu.record(() => {
  laplacian(shape, product, direction, side);
  dot(direction, product, { out: curvature });
  // These two become one kernel. FLT_MIN keeps an exact solution from turning into 0 / 0.
  expr.into(x)`${x} + ${norm} / max(${curvature}, FLT_MIN) * ${direction}`;
  expr.into(residual)`${residual} - ${norm} / max(${curvature}, FLT_MIN) * ${product}`;
  dot(residual, residual, { out: nextNorm });
  expr.into(direction)`${residual} + ${nextNorm} / max(${norm}, FLT_MIN) * ${direction}`;
  norm.copy(nextNorm);
});

const start = performance.now();
let iterations = 0, relative = 1;
while (relative > TOLERANCE && iterations < MOST_ITERATIONS) {
  iteration.run(ITERATIONS_PER_CHECK);
  iterations += ITERATIONS_PER_CHECK;
  relative = Math.sqrt(norm.read()[0] / firstNorm);
}
const microseconds = (performance.now() - start) * 1000 / iterations;

const error = max(expr`abs(${x} - ${solution})`);
console.log(`${side}x${side} unknowns on ${gpu.info.name}: ${iterations} iterations of ${microseconds.toFixed(1)} µs`);
console.log(`relative residual ${relative.toExponential(1)}, largest error ${error.toExponential(1)}`);
if (!(relative <= TOLERANCE)) throw new Error("the solver did not converge");
