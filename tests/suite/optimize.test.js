import { expr, sum } from "kiln/array";
import { assert, assertEqual, assertThrows, skip, test } from "kiln/test";

const N = 256;
const { add, scale, shift, plane, say, reverse } = gpu.compile(`
  kernel void add(global int *to, global const int *from, int by, int n) {
    int i = get_global_id(0);
    if (i < n) to[i] += from[i] + by;
  }
  kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }
  kernel void shift(global int *to, global const int *from, int n) { to[get_global_id(0)] = from[(get_global_id(0) + 1) % n]; }
  kernel void plane(global int *x, int width, int height) {
    int column = get_global_id(0), row = get_global_id(1);
    if (column >= width || row >= height) return;
    x[row * width + column] += row;
  }
  kernel void say(global int *x) { if (x[0] == -1) printf("never"); }
  kernel void reverse(global int *x, local int *tile) {
    tile[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
  }`);
const { twice } = gpu.compile("kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }");
const counting = (n = N) => gpu.from(Int32Array.from({ length: n }, (_, i) => i));
const expected = (value, n = N) => Int32Array.from({ length: n }, (_, i) => value(i));

/** Whether a variant wins its trial depends on timing, so a chain is made long enough to leave no doubt. */
const LONG = 12;
function optimized(fn, times = LONG) {
  if (kiln.env.KILN_OPTIMIZE === "0") skip("optimising is turned off");
  if (/oclgrind/i.test(gpu.info.platform)) skip("a simulator gains nothing from a variant");
  const once = gpu.record(fn);
  return gpu.record(() => once.run(times)).optimize();
}

const assertOneKernel = (step) => assertEqual(step.launches, 1, step.commands.map((command) => command.optimized).join("\n"));

/** A native command buffer that cannot be changed is made again, and must then earn its variants again. */
const assertStillFused = (step) => assertOneKernel(step.mode === "native" ? step.optimize() : step);

test("launches of several programs, copies, fills and formulas become one kernel", () => {
  const x = counting(), y = gpu.buffer("int", N), z = gpu.buffer("int", N);
  const step = optimized(() => {
    y.fill(1);
    add(N + 64, y, x, 2, N);
    twice(N, y);
    z.copy(y);
    expr.into(z)`${z} - ${x}`;
  });
  assertEqual([step.launches, step.commands.length], [1, 5 * LONG]);
  assert(/fused: commands 0 to 59.*by = 2, n = 256/.test(step.commands[1].optimized), step.commands[1].optimized);
  assertEqual([step.commands[1].kernel, step.commands[1].global], ["add", [N + 64]]);
  assert(step.toDot().includes("n58 -> n59"));
  step.run();
  assertEqual([y, z], [expected((i) => 2 * i + 6), expected((i) => i + 6)]);
});

test("a guarded 2D kernel fuses with a formula, and with later passes", () => {
  const x = gpu.buffer("int", [5, 13]);
  const step = optimized(() => {
    plane({ global: [16, 8], local: [4, 4] }, x, 13, 5);
    expr.into(x)`${x} + 1`;
  });
  assertOneKernel(step);
  step.run(5000);
  assertEqual(x.reshape([65]), expected((i) => 5000 * LONG * (1 + Math.floor(i / 13)), 65));
});

test("an element-wise step and a reduction of its result are one kernel", () => {
  const x = counting(), total = gpu.buffer("long", 1);
  const step = optimized(() => {
    for (let i = 0; i < LONG; i++) add(N, x, gpu.buffer("int", N), 1, N);
    sum(x, { out: total });
  }, 1);
  assertOneKernel(step);
  step.run();
  assertEqual(Number(total.read()[0]), N * (N - 1) / 2 + N * LONG);
});

test("what cannot be fused says why", () => {
  const x = counting(), y = counting();
  const step = optimized(() => {
    twice(N, x);
    shift(N, y, x, N);
    say(1, y);
    reverse({ global: N, local: 16 }, y, gpu.local("int", 16));
  }, 1);
  assertEqual(step.launches, 4);
  assert(/not fused with the next: a work-item may touch/.test(step.commands[0].optimized), step.commands[0].optimized);
  assert(/as written: it prints/.test(step.commands[2].optimized), step.commands[2].optimized);
  step.run();
  assertEqual(y, expected((i) => 2 * (((i ^ 15) + 1) % N)));
});

test("an update takes effect at once", () => {
  const x = gpu.buffer("int", N), zeros = gpu.buffer("int", N), f = gpu.buffer("float", N).fill(1);
  const step = optimized(() => {
    add(N, x, zeros, 1, N);
    scale(N, f, 1);
  });
  step.commands[1].update({ args: { by: 2 } });
  assertStillFused(step); // a float is never frozen
  step.run(2);
  step.commands[0].update({ args: { by: 101 } });
  step.run();
  step.optimize().commands[0].update({ args: { by: 1001 } });
  assertStillFused(step); // an integer that has changed stays an argument
  step.run();
  step.commands[0].update({ args: { from: counting() } });
  step.run();
  assertEqual([x, f], [expected((i) => 5 * LONG + 2100 + i), new Float32Array(N).fill(32)]);
});

test("structs and empty views reach a fused kernel as they are", () => {
  const Pair = gpu.struct({ a: "long", b: "long" });
  const { member, present } = gpu.compile(`
    typedef struct { long a, b; } Pair;
    kernel void member(global int *x, Pair pair) { x[get_global_id(0)] += pair.b; }
    kernel void present(global int *x, global int *other) { x[get_global_id(0)] += other ? 1000 : 0; }`);
  const x = gpu.buffer("int", N);
  const step = optimized(() => {
    member(N, x, Pair({ a: 1, b: 2 }));
    member(N, x, Pair({ a: 1, b: 3 }));
    present(N, x, x.subarray(3, 3));
  });
  step.commands[0].update({ args: { pair: Pair({ a: 1, b: 102 }) } });
  assertStillFused(step);
  step.run();
  assertEqual(x, expected(() => 5 * LONG + 100));
});

test("optimize: false keeps every launch, and optimize() changes no data", () => {
  const x = counting(), issue = () => [twice(N, x), twice(N, x), x.copy(counting())];
  const plain = gpu.record(issue, { optimize: false }).optimize();
  assertEqual([plain.launches, plain.commands[2].optimized], [3, "as written: optimising is turned off"]);
  assertEqual(optimized(() => plain.run(), 2).launches, 6);
  optimized(() => twice(N, x));
  assertEqual(x, expected((i) => i));
  assertThrows(() => gpu.record(() => plain.optimize()), "while recording");
  assertThrows(() => gpu.record(issue, { optimize: 0 }), "optimize");
});

test("a program in OpenCL C 1.1 gets variants", () => {
  if (!gpu.info.languageVersions.includes("CL1.1")) skip("the device has no OpenCL C 1.1");
  const { next } = gpu.compile("kernel void next(global int *x) { x[get_global_id(0)] += 1; }", { options: "-cl-std=CL1.1" });
  const x = counting(), step = optimized(() => next(N, x));
  assertOneKernel(step);
  step.run();
  assertEqual(x.read(), expected((i) => i + LONG));
});
