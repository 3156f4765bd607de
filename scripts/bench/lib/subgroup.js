// The inputs, launches and right answers of the subgroup-arithmetic benchmark.
import { assertClose } from "kiln/test";

const GROUP_SIZE = 64;
// The inputs repeat after this many elements, which keeps script loops short.
const PERIOD = 61 * GROUP_SIZE;

/**
 * The size that inputs are laid out for, which a launch need not have. Where the driver
 * gives no one figure for the device, it is that of a kernel that asks for nothing.
 */
export const reportedSize = gpu.info.subgroupSize || gpu.subgroupSize();

/**
 * Inputs differ by lane and by block, and stay in range at any sub-group size up to the group's.
 * @type {Record<string, {input: (lane: number, block: number) => number, combine: (a: number, b: number) => number}>}
 */
const operations = {
  add: { input: (lane, block) => 1 + lane + block, combine: (a, b) => a + b },
  multiply: { input: (lane, block) => (lane === 0 ? (block % 3 ? 2 : 3) : lane % 2 ? 0.5 : 2), combine: (a, b) => a * b },
};

/**
 * @param {Float32Array} pattern
 * @param {number} length
 * @returns {Float32Array}
 */
function repeat(pattern, length) {
  const all = new Float32Array(length);
  for (let start = 0; start < length; start += pattern.length) all.set(pattern.subarray(0, length - start), start);
  return all;
}

/** A reduction over the sub-groups of n floats. */
export class Reduction {
  /**
   * @param {{op: string, n: number, width: number, required: number, rounds: number}} options
   * A group is `width` by 64 / `width`. `required` is a sub-group size to demand of Intel's compiler, or 0.
   */
  constructor({ op, n, width, required, rounds }) {
    if (!Object.hasOwn(operations, op)) throw new RangeError(`op must be add or multiply, not ${op}`);
    if (n <= 0 || n % GROUP_SIZE !== 0) throw new RangeError(`n must be a positive multiple of ${GROUP_SIZE}, not ${n}`);
    if (GROUP_SIZE % width !== 0) throw new RangeError(`width must divide ${GROUP_SIZE}, and ${width} does not`);
    this.operation = operations[op];
    /** @type {(method: string) => Kernel} */
    const build = (method) =>
      gpu.load("subgroup.cl", { defines: { METHOD: `by_${method}`, MULTIPLY: op === "multiply", REQUIRED_SIZE: required } }).reduce;
    this.kernels = { loop: build("loop"), intrinsic: build("intrinsic") };
    this.rounds = rounds;
    this.range = { global: [width, n / width], local: [width, GROUP_SIZE / width] };

    this.pattern = Float32Array.from({ length: PERIOD }, (_, i) => this.operation.input(i % reportedSize, Math.floor(i / reportedSize)));
    this.input = gpu.from(repeat(this.pattern, n));
    this.output = gpu.buffer("float", n);
    this.measured = gpu.buffer("uint", 1);
  }

  /** @param {"loop" | "intrinsic"} method */
  run(method) {
    this.kernels[method](this.range, this.output, this.input, this.measured, this.rounds, 0);
  }

  /** @returns {number} the sub-group size that the last launch really had */
  measuredSize() {
    return this.measured.read()[0];
  }

  /**
   * Throws unless every element is what sub-groups of a size give.
   * @param {number} size
   */
  verify(size) {
    if (size < 1) throw new RangeError("the kernel measured no sub-group size");
    const expected = this.pattern.slice();
    for (let first = 0; first < PERIOD; first += size) {
      expected[first] = this.pattern.subarray(first, first + size).reduce(this.operation.combine);
    }
    assertClose(this.output, repeat(expected, this.output.length), { message: `with sub-groups of ${size}` });
  }
}
