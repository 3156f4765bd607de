import { fft, fft2, fftfreq, fftn, fftshift, ifft, ifftshift, irfft, irfft2, rfft, rfft2, rfftfreq } from "kiln/fft";
import { assert, assertClose, assertEqual, assertThrows, test } from "kiln/test";

const hasDouble = gpu.info.extensions.includes("cl_khr_fp64");
const noise = (...shape) => gpu.from(Array.from({ length: shape.reduce((a, b) => a * b) }, (_, i) => Math.sin(i * i)), "float", shape);
const close = (actual, expected) => assertClose([...actual.read()], expected.read ? [...expected.read()] : expected, { atol: 2e-5 });

test("the transforms have NumPy's signs, scales and shapes", () => {
  const x = gpu.from([1, 2, 3, 4]), spectrum = fft(x);
  assertEqual([spectrum.type, spectrum.shape], ["float2", [4]]);
  close(spectrum, [10, 0, -2, 2, -2, 0, -2, -2]);
  close(ifft(spectrum), [1, 0, 2, 0, 3, 0, 4, 0]);
  close(rfft(x), [10, 0, -2, 2, -2, 0]);
  close(rfft(x, { norm: "ortho" }), [5, 0, -1, 1, -1, 0]);
  close(irfft(rfft(x)), x);
  close(fft(x, { n: 2 }), [3, 0, -1, 0]);
});

test("the last axis is taken unless told", () => {
  const x = noise(3, 4, 4);
  close(fft2(x), fft(fft(x), { axes: -2 }));
  close(fftn(x), fft(fft2(x), { axes: [0] }));
  assertEqual([rfft2(x).shape, fft(x, { n: [3, 4] }).shape], [[3, 4, 3], [3, 3, 4]]);
});

test("irfft makes an odd length for n or out", () => {
  const x = noise(3, 5), spectrum = rfft2(x), out = gpu.buffer("float", [3, 5]);
  assertEqual(irfft2(spectrum).shape, [3, 4]);
  close(irfft2(spectrum, { n: 5 }), x);
  assert(irfft2(spectrum, { out }) === out);
  close(out, x);
});

test("other input is converted", () => {
  const bytes = gpu.from([1, 2, 3, 4], "uchar");
  close(fft(bytes, { out: gpu.buffer("float2", 4) }), fft(gpu.from([1, 2, 3, 4])));
  if (hasDouble) assertEqual(fft(bytes).type, "double2");
  else assertThrows(() => fft(bytes), "convert them with float()");
  close(irfft(gpu.from([4, 4, 4])), [4, 0, 0, 0]);
});

test("empty batches and empty input are fine", () => {
  assertEqual(rfft(gpu.buffer("float", [0, 8])).shape, [0, 5]);
  close(fft(gpu.buffer("float2", 0), { n: 2 }), [0, 0, 0, 0]);
});

test("cutting one axis and padding another takes no more memory than the result", () => {
  const row = gpu.buffer("float2", [1, 2 ** 24]);
  assertEqual(fft(row, { n: [2048, 1] }).shape, [2048, 1]);
}, { skip: gpu.info.platform.includes("Oclgrind") && "it takes too long to interpret" });

test("a NaN stays in its line", () => {
  close(rfft(gpu.from([[1, NaN, 3, 4], [1, 2, 3, 4]])).slice(1), [10, 0, -2, 2, -2, 0]);
});

test("a recorded transform follows its input, in place and through views", () => {
  const x = gpu.buffer("float2", [131, 2]), column = x.slice(null, 1);
  const recorded = gpu.record(() => fft(column, { out: column }));
  assertEqual(recorded.commands.map((command) => command.kind), ["fft"]);
  const start = noise(131, 4).as("float2");
  x.copy(start);
  recorded.run();
  assertEqual(column, fft(start.slice(null, 1)));
  assertEqual(x.slice(null, 0), start.slice(null, 0));
});

test("frequencies and shifts", () => {
  close(fftfreq(5, 0.1), [0, 2, 4, -4, -2]);
  close(fftfreq(4), [0, 0.25, -0.5, -0.25]);
  close(rfftfreq(4, { spacing: 0.25 }), [0, 1, 2]);
  if (hasDouble) assertEqual(fftfreq(3, 0.7, { type: "double" }).read()[2], -1 / (3 * 0.7));
  const grid = gpu.from([[0, 1, 2], [3, 4, 5]]);
  close(fftshift(grid), [5, 3, 4, 2, 0, 1]);
  close(ifftshift(grid, { axes: 1 }), [1, 2, 0, 4, 5, 3]);
  close(ifftshift(fftshift(grid, { out: grid })), [0, 1, 2, 3, 4, 5]);
  const corners = noise(2, 2, 2, 2, 2);
  close(fftshift(corners), [...corners.read()].reverse());
});

test("mistakes are named", () => {
  const x = noise(3, 4), released = noise(4);
  released.release();
  for (const [call, message] of [
    [() => fft([1, 2]), "x must be a buffer"],
    [() => fft(released), "has been released"],
    [() => fft(x, { out: released }), "but out is float"],
    [() => fft(x, { axes: 2 }), "there is no axis 2 in shape [3, 4]"],
    [() => fft2(noise(4)), "there is no axis -2"],
    [() => fft(x, { axes: [1, -1] }), "names axis 1 twice"],
    [() => fft(x, { axes: [] }), "no axis to transform"],
    [() => fft(x, { axis: 0 }), "axes"],
    [() => fft(x, { axes: [0, 1], n: [4] }), "n has 1 lengths for 2 axes"],
    [() => fft(x, { n: 0 }), "along axis 1 would be 0"],
    [() => fft(x, { n: 2 ** 30 + 1 }), "from 1 to 2^30"],
    [() => irfft(gpu.buffer("float2", 1)), "would be 0"],
    [() => fft(x, { norm: "orth" }), "ortho"],
    [() => fft(x, { out: gpu.buffer("float2", [4, 3]) }), "but out has shape"],
    [() => fft(x.as("float4")), "neither real numbers nor complex ones"],
    [() => rfft(x.as("float2")), "takes real numbers"],
    [() => fftfreq(0), "from 1 to 2^30"],
    [() => fftfreq(4, 0), "finite and not 0"],
    [() => fftfreq(4, { type: "int" }), "float or double"],
    [() => fftshift(x, { axes: 5 }), "there is no axis 5"],
  ]) assertThrows(call, message);
});
