// Sums and products over sub-groups: a serial loop in one lane against the intrinsic.
//
// The size that a device reports need not be a launch's. The kernel therefore measures it, and
// every element is verified by the measured one. Each element is one operand at any size.
import { bench } from "kiln/bench";
import { Reduction, reportedSize } from "./lib/subgroup.js";

const mayRequire = gpu.info.extensions.includes("cl_intel_required_subgroup_size");
const noted = new Set();

bench(
  "subgroup-arithmetic",
  { loop: (reduction) => reduction.run("loop"), intrinsic: (reduction) => reduction.run("intrinsic") },
  {
    axes: {
      op: ["add", "multiply"],
      n: [2 ** 20],
      width: [64, 4],
      required: mayRequire ? [0, reportedSize === 16 ? 8 : 16] : [0],
      // With one round, a GPU spends its time starting the small groups.
      rounds: gpu.info.type === "gpu" ? [1, 32] : [1],
    },
    maxTime: 0.5,
    setup: (point) => new Reduction(point),
    verify(reduction, { width, required }) {
      const size = reduction.measuredSize();
      const note = `width ${width}, required ${required}: sub-group size ${size} measured, ${reportedSize} reported`;
      if (!noted.has(note)) console.error(note);
      noted.add(note);
      reduction.verify(size);
    },
    bytes: (_, { n }) => 8 * n,
    flops: (_, { n, rounds }) => n * rounds,
  },
);
