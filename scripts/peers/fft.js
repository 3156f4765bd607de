// kiln/fft on batches of the shapes in fft.json. Each figure is the time of one call among several, with a wait after them.
import { expr, random } from "kiln/array";
import { fft, fft2, fftn, ifft2, irfftn, rfftn } from "kiln/fft";
import cases from "./fft.json";
import { medianMs, report } from "./peer.js";

const ON_GPU = gpu.info.type === "gpu";
const POINTS = ON_GPU ? 2 ** 24 : 2 ** 21, CALLS = ON_GPU ? 10 : 1, SIDES = ON_GPU ? [1024, 4096] : [1024];

/**
 * @param {string} name
 * @param {() => unknown} call
 * @param {number} [calls]
 * @returns {void}
 */
function measure(name, call, calls = CALLS) {
  const ms = medianMs(() => {
    for (let i = 0; i < calls; i++) call();
  }, 5);
  report(name, "Kiln", ms * 1000 / calls, "µs");
}

/**
 * @param {number[]} shape
 * @param {boolean} double
 * @returns {DeviceBuffer}
 */
function complexNoise(shape, double) {
  return random([...shape, 2], { seed: 1, type: double ? "double" : "float" }).as(double ? "double2" : "float2").reshape(shape);
}

for (const side of SIDES) {
  const picture = complexNoise([side, side], false), response = complexNoise([side, side], false);
  const convolution = gpu.record(() => {
    const spectrum = fft2(picture);
    ifft2(expr.into(spectrum)`${spectrum} * ${response}`, { out: spectrum });
  });
  measure(`recorded convolution ${side}x${side}`, () => convolution.run());
}

for (const { name, shape, type } of cases) {
  const batch = Math.max(1, Math.floor(POINTS / shape.reduce((a, b) => a * b))), axes = shape.map((_, axis) => axis + 1);
  const stored = [batch, ...shape];
  if (name === "irfft") stored[shape.length] = shape[shape.length - 1] / 2 + 1;
  const x = name === "rfft" ? random(stored, { seed: 1 }) : complexNoise(stored, type === "double");
  /** @type {(x: DeviceBuffer, options: {axes: number[]}) => DeviceBuffer} */
  const transform = name === "rfft" ? rfftn : name === "irfft" ? irfftn : fftn;
  measure(`${name} ${type} ${batch} of ${shape.join("x")}`, () => transform(x, { axes }).release());
}

const small = complexNoise([1024], false);
measure("one fft of 1024", () => fft(small).release(), 1000);
