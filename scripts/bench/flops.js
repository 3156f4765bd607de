// Peak arithmetic: independent chains of multiply-adds that never leave the registers.
import { bench, skip } from "kiln/bench";
import { assertClose } from "kiln/test";

// Eight chains hide the latency of each step. A half holds every whole number up to 2048.
const CHAINS = 8;
const STEPS = 1024;

/** @type {Record<string, string | undefined>} */
const extensions = { half: "cl_khr_fp16", double: "cl_khr_fp64" };

const source = `
  #ifdef cl_khr_fp16
  #pragma OPENCL EXTENSION cl_khr_fp16 : enable
  #endif

  // factor and term are 1, which the compiler cannot know.
  kernel void multiply_add(global SUM *sums, float factor, float term) {
    VECTOR a = (SCALAR)factor, b = (SCALAR)term, chains[CHAINS];
    VECTOR start = TO_VECTOR(sums[get_global_id(0)]);
    #pragma unroll
    for (int c = 0; c < CHAINS; c++) chains[c] = start + (SCALAR)c;

    #pragma unroll 16
    for (int step = 0; step < STEPS; step++) {
      #pragma unroll
      for (int c = 0; c < CHAINS; c++) chains[c] = chains[c] * a + b;
    }

    SUM sum = 0;
    #pragma unroll
    for (int c = 0; c < CHAINS; c++) sum += TO_SUM(chains[c]);
    sums[get_global_size(0) + get_global_id(0)] = sum;
  }`;

bench("multiply-add", ({ kernel, sums }, { items }) => kernel(items, sums, 1, 1), {
  axes: {
    type: ["half", "float", "double"],
    lanes: [1, 2, 4, 8, 16],
    items: [gpu.info.computeUnits * (gpu.info.type === "gpu" ? 8192 : 512)],
  },
  minTime: 0.1,
  maxTime: 0.5,
  setup({ type, lanes, items }) {
    const extension = extensions[type];
    if (extension && !gpu.info.extensions.includes(extension)) skip(`the device lacks ${extension}`);
    const suffix = lanes === 1 ? "" : lanes;
    const defines = {
      CHAINS,
      STEPS,
      SCALAR: type,
      VECTOR: type + suffix,
      SUM: `float${suffix}`,
      TO_VECTOR: `convert_${type}${suffix}`,
      TO_SUM: `convert_float${suffix}`,
    };
    // The first half holds the zeros that each lane starts from, which keeps the lanes apart.
    return { kernel: gpu.compile(source, { defines }).multiply_add, sums: gpu.buffer("float", 2 * items * lanes) };
  },
  verify: ({ sums }) => assertClose(sums.subarray(sums.length / 2), CHAINS * (STEPS + (CHAINS - 1) / 2)),
  flops: (_, { lanes, items }) => 2 * CHAINS * STEPS * lanes * items,
});
