import { assertEqual, test } from "kiln/test";

// Only graphs run commands side by side, and only NVIDIA's compiler gives these casts a meaning.
const onGraphs = { skip: gpu.info.backend !== "cuda" && "the device has no graphs" };

const source = `
  uint dawdle(uint rounds) { uint v = rounds; while (rounds--) v = v * v + 1; return v | 1; }
  kernel void locate(global ulong *address, global uint *data) { *address = (ulong)data; }
  kernel void late(global uint *data, uint rounds) { data[1] = dawdle(rounds); data[0] += 7; }
  kernel void follow(global uint *out, global const ulong *address) { *out = *(constant uint *)*address; }
  kernel void lateCast(constant uint *data, uint rounds) { ((global uint *)(ulong)data)[0] = dawdle(rounds); }
  kernel void fetch(global uint *out, global const uint *data) { *out = *data; }`;
const rounds = 1 << 19;

test("a load through a pointer cast to constant follows earlier writes", () => {
  const { locate, late, follow } = gpu.compile(source);
  const address = gpu.buffer("ulong", 1), data = gpu.buffer("uint", 2), out = gpu.buffer("uint", 1);
  locate(1, address, data);
  gpu.record(() => {
    late(1, data, rounds);
    follow(1, out, address);
  }).run(2);
  assertEqual(out.read()[0], 14);
}, onGraphs);

test("a store through a constant argument comes before later reads", () => {
  const { lateCast, fetch } = gpu.compile(source);
  const data = gpu.buffer("uint", 2), out = gpu.buffer("uint", 1);
  gpu.record(() => {
    lateCast(1, data, rounds);
    fetch(1, out, data);
  }).run();
  let want = rounds;
  for (let i = 0; i < rounds; i++) want = Math.imul(want, want) + 1 | 0;
  assertEqual(out.read()[0], (want | 1) >>> 0);
}, onGraphs);
