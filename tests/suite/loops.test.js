// Long loops that never release or wait. scripts/load/soak.js runs them at full length and shows their speed.
import { readText } from "kiln/io";
import { assert, assertEqual, test } from "kiln/test";

const { bump } = gpu.compile("kernel void bump(global int *n) { n[get_global_id(0)]++; }");
const options = { skip: gpu.info.platform.includes("Oclgrind") && "a simulator is too slow" };
const residentMiB = () => Number(/VmRSS:\s*(\d+)/.exec(readText("/proc/self/status"))[1]) / 1024;

/** Returns how far host memory rose once the first quarter of the calls had warmed it up. */
function growthMiB(calls, once) {
  const levels = [];
  for (let part = 0; part < 20; part++) {
    for (let i = 0; i < calls / 20; i++) once();
    levels.push(residentMiB());
  }
  return Math.max(...levels.slice(5)) - Math.max(...levels.slice(0, 5));
}

test("large buffers that are never released take bounded memory", () => {
  const grown = growthMiB(80, () => gpu.buffer("uchar", 64 << 20));
  assert(grown < 1536, `3,840 MiB of buffers added ${grown} MiB`);
}, options);

test("launches with no wait take bounded memory", () => {
  const count = gpu.buffer("int", 1);
  const grown = growthMiB(1_000_000, () => bump(1, count));
  assert(grown < 48, `memory grew by ${grown} MiB`);
  assertEqual(count, [1_000_000]);
}, options);

test("timings take bounded memory", () => {
  const count = gpu.buffer("int", 1);
  const grown = growthMiB(50_000, () => gpu.time(() => bump(1, count)));
  assert(grown < 48, `memory grew by ${grown} MiB`);
  assertEqual(count, [50_000]);
}, options);
