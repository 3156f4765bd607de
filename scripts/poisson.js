// Solves Poisson's equation on a periodic square. In Fourier space the Laplacian is a product, so one division undoes it.
//
//   kiln run scripts/poisson.js [OUT.png]
import { expr, linspace } from "kiln/array";
import { fftfreq, irfft2, rfft2, rfftfreq } from "kiln/fft";
import { saveImage } from "kiln/io";
import { assertClose } from "kiln/test";
import { interpreted, outputPath, wallTime } from "./lib/example.js";

const [rows, columns] = interpreted ? [24, 32] : [768, 1024];

// The square's sides are 2π long. A column and a row broadcast to the whole grid.
const y = linspace(0, 2 * Math.PI, rows, { endpoint: false }).reshape([rows, 1]);
const x = linspace(0, 2 * Math.PI, columns, { endpoint: false });

// A known answer, whose mean is 0, and its Laplacian.
const exact = expr`exp(sin(${x})) * cos(2 * ${y})`;
const source = expr`(cos(${x}) * cos(${x}) - sin(${x}) - 4) * ${exact}`;

// Wave numbers count whole waves across the square. The mean has wave number 0, and stays 0.
const down = fftfreq(rows, 1 / rows).reshape([rows, 1]), across = rfftfreq(columns, 1 / columns);
const inverseLaplacian = expr`i == 0 ? 0 : -1 / (${down} * ${down} + ${across} * ${across})`;

const solution = gpu.buffer("float", [rows, columns]);
const solve = gpu.record(() => {
  const spectrum = rfft2(source);
  expr.into(spectrum)`${spectrum} * ${inverseLaplacian}`;
  irfft2(spectrum, { out: solution });
});
solve.run(); // some drivers finish compiling at the first launch
const ms = wallTime(() => solve.run());

assertClose(solution, exact, { atol: 1e-5 });
const path = outputPath(kiln.args[0], "poisson.png");
saveImage(path, solution);

console.log(`Solved a ${rows}x${columns} grid in ${ms.toFixed(2)} ms on ${gpu.info.name}`);
console.log(`It matches the exact solution. Saved ${path}`);
