// Solves Poisson's equation by red-black over-relaxation. The relaxation factor changes with
// every half sweep (Chebyshev acceleration). It lives on the device, and the kernel takes it as a float.
//
//   kiln run scripts/solver.js
import { expr, max } from "kiln/array";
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
const omega = gpu.from([2]), largest = gpu.buffer("float", 1), going = gpu.from([1], "int");
const radius = Math.cos(Math.PI / (n - 1)); // the spectral radius of Jacobi's method

// Outside a recording, a loop runs at once. Its function is still called only once.
const checks = gpu.while(going, () => {
  gpu.repeat(sweepsPerCheck, () => {
    for (const colour of [0, 1]) {
      expr.into(omega)`1 / (1 - ${radius ** 2 / 4} * ${omega})`;
      relax([(n - 2) / 2, n - 2], u, change, colour, omega);
    }
  });
  max(expr`abs(${change})`, { out: largest });
  expr.into(going)`${largest} > 2e-6`;
}, { max: 2 * n });
assert(!going.read()[0], "the solver does not converge");

// The source term was made from this answer, for which the five-point stencil is exact.
const bump = Array.from({ length: n }, (_, i) => (4 * i * (n - 1 - i)) / (n - 1) ** 2);
const exact = bump.map((down) => bump.map((across) => down * across));
assertClose(u, exact, { atol: 1e-3 });
console.log(`${n}x${n} grid solved in ${checks.read()[0] * sweepsPerCheck} sweeps; the relaxation factor reached ${omega.read()[0].toFixed(4)}`);
