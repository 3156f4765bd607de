// Solves Poisson's equation by red-black over-relaxation. One sweep is recorded, and
// `update` gives it a better relaxation factor for each replay (Chebyshev acceleration).
//
//   kiln run scripts/solver.js
import { assert, assertClose } from "kiln/test";
import { interpreted } from "./lib/example.js";

const n = interpreted ? 18 : 130; // with the edges, which stay zero
const sweepsPerCheck = 10;

const { relax } = gpu.compile(
  `
  // Moves the squares of one colour towards the solution, and notes how far each had to go.
  kernel void relax(global float *u, global float *change, int colour, float omega) {
    int y = get_global_id(1) + 1, x = 2 * get_global_id(0) + 1 + (y + colour) % 2, i = y * N + x;
    float h = 1.0f / (N - 1), source = 32 * (x * h * (1 - x * h) + y * h * (1 - y * h));
    change[i] = (u[i - 1] + u[i + 1] + u[i - N] + u[i + N] + h * h * source) / 4 - u[i];
    u[i] += omega * change[i];
  }`,
  { defines: { N: n } },
);

const u = gpu.buffer("float", [n, n]);
const change = gpu.buffer("float", [n, n]);
const sweep = gpu.record(() => {
  for (const colour of [0, 1]) relax([(n - 2) / 2, n - 2], u, change, colour, 1);
});

const radius = Math.cos(Math.PI / (n - 1)); // the spectral radius of Jacobi's method
let omega = 2;
let sweeps = 0;
let largest = Infinity;
while (largest > 2e-6) {
  assert(sweeps < 20 * n, "the solver does not converge");
  for (let i = 0; i < sweepsPerCheck; i++, sweeps++) {
    for (const launch of sweep.commands) {
      const first = sweeps === 0 && launch === sweep.commands[0];
      if (!first) omega = 1 / (1 - (radius ** 2 * omega) / 4);
      launch.update({ args: { omega: first ? 1 : omega } });
    }
    sweep.run();
  }
  const middle = change.subarray((n / 2) * n, (n / 2 + 1) * n).read();
  largest = Math.max(...middle.map(Math.abs));
}

// The source term was made from this answer, for which the five-point stencil is exact.
const bump = Array.from({ length: n }, (_, i) => (4 * i * (n - 1 - i)) / (n - 1) ** 2);
const exact = bump.map((down) => bump.map((across) => down * across));
assertClose(u, exact, { atol: 1e-3 });
console.log(`${n}x${n} grid solved in ${sweeps} sweeps (${sweep.mode} replay); the relaxation factor reached ${omega.toFixed(4)}`);
