import { assert, assertEqual, assertThrows, skip, test } from "kiln/test";

// Results persist, so each run builds a program that no earlier one has tuned.
const build = (source) => gpu.compile(source, { defines: { RUN: `${Date.now()}${Math.random()}`.replace(".", "_") } });
const any = (global) => ({ global, local: "any" });
const counting = (n) => Int32Array.from({ length: n }, (_, i) => i);

const { increment, follow, alias, groupSize, groupSums, tiled, noisy, fixed } = build(`
  kernel void increment(global int *x) { x[get_global_id(0)] += 1; }
  // Safe only on the original input: a second run would index far outside the buffer.
  kernel void follow(global int *index, global int *out) {
    size_t i = get_global_id(0);
    out[index[i]] = i;
    index[i] = 1 << 29;
  }
  kernel void alias(global int *a, global int *b, global int *out) {
    size_t i = get_global_id(0);
    a[i + 32] = 0;
    out[b[i]] = 1;
  }
  kernel void groupSize(global int *out) { out[get_global_id(0)] = get_local_size(0); }
  kernel void groupSums(global int *sums, global const int *x) { atomic_add(sums + get_group_id(0), x[get_global_id(0)]); }
  kernel void tiled(global int *out) {
    local int tile[16];
    tile[get_local_id(0)] = out[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[0];
  }
  kernel void noisy(global int *out) { if (*out == 7) printf("seven"); }
  kernel __attribute__((reqd_work_group_size(4, 1, 1))) void fixed(global int *out) { *out = 1; }`);

test("tuning leaves buffers alone, and later launches use the result", () => {
  const x = gpu.from(counting(256));
  const { local, speedup, trials, candidates } = increment.tune(256, x);
  assertEqual(x, counting(256));
  assert(speedup >= 1 && trials.length > 1 && trials.length < candidates);
  assertEqual(increment.suggestLocalSize(256, x), { local, source: "tuned", split: false });
  assertEqual(gpu.record(() => increment(256, x)).commands[0].localSource, "tuned");
  assert(increment.suggestLocalSize(128, x).source !== "tuned");
});

test("each trial sees the original input", () => {
  const index = gpu.from(counting(64)), out = gpu.buffer("int", 64);
  assert(follow.tune(64, index, out).trials.every((trial) => !trial.problem));
  assertEqual([index, out], [counting(64), new Int32Array(64)]);
});

test("arguments that share memory share it in trials", () => {
  const a = gpu.buffer("int", 96).fill(1 << 29), out = gpu.buffer("int", 1);
  alias.tune(64, a, a.subarray(32, 96), out);
  assertEqual(a, new Int32Array(96).fill(1 << 29));
});

test("a view at an odd offset is tuned", () => {
  const x = gpu.from(counting(3000));
  assertEqual(increment.tune(64, x.subarray(2003, 2067)).source, "tuned");
  assertEqual(x, counting(3000));
});

test("a size that changes the output is reported and not chosen", () => {
  const out = gpu.buffer("int", 256), before = groupSize.suggestLocalSize(any(256), out).local;
  const { local, speedup, trials } = groupSize.tune(any(256), out);
  assertEqual([local, speedup], [before, 1]);
  assert(trials.length > 1 && trials.slice(1).every((trial) => /output differs/.test(trial.problem)));
});

test("a kernel with an output for each group is not overrun", () => {
  const x = gpu.buffer("int", 4096), before = groupSums.suggestLocalSize(any(4096), x, x).local;
  const sums = gpu.buffer("int", 4096 / before[0]);
  assert(/changed nothing/.test(groupSums.tune(any(4096), sums, x).note));
  assertEqual(groupSums.tune(any(4096), sums, x.fill(1)).local, before);
});

test('a kernel that can tell its group size gets a tuned one only under local: "any"', () => {
  const out = gpu.buffer("int", 512).fill(1), untuned = groupSize.suggestLocalSize(512, out);
  assertEqual(groupSize.tune(any(512), out).source, "tuned");
  assertEqual([groupSize.suggestLocalSize(any(512), out).source, groupSize.suggestLocalSize(512, out)], ["tuned", untuned]);
  assertEqual(gpu.record(() => groupSize(128, out), { tune: true }).commands[0].local, groupSize.suggestLocalSize(128, out).local);
  assert(tiled.tune(any(64), gpu.from(counting(64))).local[0] <= 16);
});

test("a size tuned within short local arguments is not used with longer ones", () => {
  const { keep } = build("kernel void keep(global int *x, local int *t) { t[get_local_id(0)] = 3; x[get_global_id(0)] = t[get_local_id(0)]; }");
  const argsFor = (length) => [any(256), gpu.buffer("int", 256), gpu.local("int", length)];
  keep.tune(...argsFor(8));
  assertEqual([8, 64].map((length) => keep.suggestLocalSize(...argsFor(length)).source === "tuned"), [true, false]);
});

test("kernels that cannot be tuned say why", () => {
  const out = gpu.buffer("int", 64);
  assert(/local: "any"/.test(groupSize.tune(64, out).note));
  assert(/print/.test(noisy.tune(64, out).note));
  assert(/empty/.test(increment.tune(0, out).note));
  assertEqual(fixed.tune(64, out).local, [4]);
  assertThrows(() => increment.tune({ global: 64, local: 8 }, out), "leave it out");
  assertThrows(() => gpu.record(() => increment.tune(64, out)), "while recording");
});

test("a recording is tuned on what its earlier commands produce", () => {
  const index = gpu.buffer("int", 32).fill(1 << 29), out = gpu.buffer("int", 32);
  const recorded = gpu.record(() => {
    index.write(counting(32));
    follow(32, index, out);
    increment({ global: 32, local: 2 }, out);
  }, { tune: true });
  assertEqual(recorded.commands.slice(1).map((command) => command.localSource), ["tuned", "explicit"]);
  assertEqual([index, out], [new Int32Array(32).fill(1 << 29), new Int32Array(32)]);
  recorded.run();
  assertEqual(out, counting(33).subarray(1));
});

test("tuning leaves images alone", () => {
  if (!gpu.info.images) skip("the device has no images");
  const { paint } = build(`kernel void paint(write_only image2d_t image) {
    write_imagef(image, (int2)(get_global_id(0), get_global_id(1)), (float4)(1));
  }`);
  const image = gpu.image({ width: 4, height: 4, order: "rgba", type: "float" });
  assertEqual(paint.tune([4, 4], image).source, "tuned");
  const recorded = gpu.record(() => paint([2, 2], image), { tune: true });
  assertEqual(recorded.commands[0].localSource, "tuned");
  assertEqual(image, new Float32Array(64));
});
