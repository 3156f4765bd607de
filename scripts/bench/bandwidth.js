// How fast bytes move within the device, and between it and the host.
import { bench, skip } from "kiln/bench";
import { assertClose, assertEqual } from "kiln/test";

const VECTORS_PER_SUM = 16;
const BYTES_PER_SUM = 16 * VECTORS_PER_SUM;

const kernels = gpu.compile(
  `
  kernel void count_up(global uint *out) { out[get_global_id(0)] = get_global_id(0); }

  kernel void copy_all(global uint4 *out, global const uint4 *in) { out[get_global_id(0)] = in[get_global_id(0)]; }

  kernel void write_all(global uint4 *out, uint value) { out[get_global_id(0)] = value; }

  kernel void read_all(global uint *sums, global const uint4 *in) {
    uint4 sum = 0;
    for (int i = 0; i < VECTORS_PER_SUM; i++) sum += in[i * get_global_size(0) + get_global_id(0)];
    sums[get_global_id(0)] = sum.x + sum.y + sum.z + sum.w;
  }`,
  { defines: { VECTORS_PER_SUM } },
);

const sizes = [2 ** 16, 2 ** 19, 2 ** 22, 2 ** 25, 2 ** 28];

/**
 * Returns a buffer of distinct values.
 * @param {number} bytes
 * @returns {DeviceBuffer<"uint">}
 */
function distinct(bytes) {
  if (bytes <= 0 || bytes % BYTES_PER_SUM !== 0) throw new RangeError(`bytes must be a positive multiple of ${BYTES_PER_SUM}, not ${bytes}`);
  if (bytes > Math.min(gpu.info.maxAllocation, gpu.info.memory / 4)) skip("too large for this device");
  const buffer = gpu.buffer("uint", bytes / 4);
  kernels.count_up(buffer.length, buffer);
  return buffer;
}

/** @typedef {{run: () => unknown, check: () => void, moved: number}} Job */

/** @type {Record<string, (data: DeviceBuffer<"uint">) => Job>} */
const onDevice = {
  copy(data) {
    const out = gpu.buffer("uint", data.length);
    return { run: () => out.copy(data), check: () => assertEqual(out, data), moved: 2 * data.bytes };
  },
  "copy kernel"(data) {
    const out = gpu.buffer("uint", data.length);
    return { run: () => kernels.copy_all(data.length / 4, out, data), check: () => assertEqual(out, data), moved: 2 * data.bytes };
  },
  "read kernel"(data) {
    const sums = gpu.buffer("uint", data.bytes / BYTES_PER_SUM);
    data.fill(3);
    return {
      run: () => kernels.read_all(sums.length, sums, data),
      check: () => assertClose(sums, 3 * 4 * VECTORS_PER_SUM),
      moved: data.bytes + sums.bytes,
    };
  },
  "write kernel"(data) {
    return { run: () => kernels.write_all(data.length / 4, data, 7), check: () => assertClose(data, 7), moved: data.bytes };
  },
};

/** @type {Record<string, (data: DeviceBuffer<"uint">) => Job>} */
const transfers = {
  write(data) {
    const host = data.read();
    data.fill(0);
    return { run: () => data.write(host), check: () => assertEqual(data, host), moved: data.bytes };
  },
  read(data) {
    const host = new Uint32Array(data.length);
    return { run: () => data.read(host), check: () => assertEqual(host, data), moved: data.bytes };
  },
};

for (const [name, jobs] of Object.entries({ device: onDevice, transfer: transfers })) {
  const operations = Object.keys(jobs);
  bench(name, (job) => job.run(), {
    axes: { operation: operations, bytes: sizes },
    minTime: 0.1,
    maxTime: 0.4,
    setup({ operation, bytes }) {
      if (!operations.includes(operation)) skip(`the operations here are ${operations.join(", ")}`);
      return jobs[operation](distinct(bytes));
    },
    verify: (job) => job.check(),
    bytes: (job) => job.moved,
  });
}
