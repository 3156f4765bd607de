// What the local size is worth: a sweep of shapes, and Kiln's choice against the driver's.
import { bench } from "kiln/bench";
import { assertClose, assertEqual } from "kiln/test";

const { saxpy, transpose, fill_indices } = gpu.compile(`
  kernel void saxpy(global float *y, global const float *x, float a) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
  }

  kernel void transpose(global uint *out, global const uint *in, uint side) {
    size_t x = get_global_id(0), y = get_global_id(1);
    out[x * side + y] = in[y * side + x];
  }

  kernel void fill_indices(global uint *out, uint side, uint x_step, uint y_step) {
    size_t x = get_global_id(0), y = get_global_id(1);
    out[y * side + x] = x * x_step + y * y_step;
  }`);

const isGPU = gpu.info.type === "gpu";
// A round size and a prime, which no local size divides.
const sides = isGPU ? [4096, 4099] : [1024, 1031];
const lengths = isGPU ? [2 ** 24, 2 ** 24 + 43] : [2 ** 20, 2 ** 20 + 7];

const powers = [1, 2, 4, 8, 16, 32, 64, 128];
const [widest, tallest] = gpu.info.maxWorkItemSizes;
const shapes = powers
  .flatMap((y) => powers.map((x) => [x, y]))
  .filter(([x, y]) => x <= widest && y <= tallest && x * y >= 8 && x * y <= Math.min(transpose.maxWorkGroupSize, 1024));

/** @typedef {{side: number, matrix: DeviceBuffer, out: DeviceBuffer}} Matrices */

const transposing = {
  /** @type {(point: {side: number}) => Matrices} */
  setup({ side }) {
    const matrix = gpu.buffer("uint", [side, side]);
    fill_indices([side, side], matrix, side, 1, side);
    return { side, matrix, out: gpu.buffer("uint", [side, side]) };
  },
  /** @type {(state: Matrices) => void} */
  verify({ side, out }) {
    const expected = gpu.buffer("uint", [side, side]);
    fill_indices([side, side], expected, side, side, 1);
    assertEqual(out, expected);
  },
  /** @type {(state: Matrices) => number} */
  bytes: ({ matrix }) => 2 * matrix.bytes,
};

/**
 * @param {Matrices} state
 * @param {number[] | "driver" | null} local
 */
function transposeWith({ side, matrix, out }, local) {
  transpose({ global: [side, side], local }, out, matrix, side);
}

bench("transpose sweep", (state, { local }) => transposeWith(state, local), {
  ...transposing,
  axes: { side: [sides[0]], local: shapes },
  minTime: 0.05,
  maxTime: 0.15,
});

bench(
  "transpose",
  { driver: (state) => transposeWith(state, "driver"), kiln: (state) => transposeWith(state, null) },
  { ...transposing, axes: { side: sides }, maxTime: 0.5 },
);

bench(
  "saxpy",
  {
    driver: ({ x, y }, { n }) => saxpy({ global: n, local: "driver" }, y, x, 2),
    kiln: ({ x, y }, { n }) => saxpy(n, y, x, 2),
  },
  {
    axes: { n: lengths },
    maxTime: 0.5,
    setup: ({ n }) => ({ x: gpu.buffer("float", n).fill(3), y: gpu.buffer("float", n).fill(1) }),
    verify: ({ y }) => assertClose(y, 7),
    bytes: ({ x }) => 3 * x.bytes,
  },
);
