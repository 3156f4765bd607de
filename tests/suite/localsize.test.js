import { assert, assertEqual, assertThrows, skip, test } from "kiln/test";

const { visit, sized, staged, partial, fixed } = gpu.compile(`
  kernel void visit(global int *count, int width, int height) {
    atomic_inc(count + (get_global_id(2) * height + get_global_id(1)) * width + get_global_id(0));
  }
  size_t total(void) { return get_global_size(0); }
  kernel void sized(global int *out) { out[get_global_id(0)] = total(); }
  kernel void staged(global int *out) {
    local int tile[16];
    size_t lane = get_local_id(0);
    tile[lane] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[(lane + 1) % get_local_size(0)];
  }
  kernel void partial(global int *out, local int *tile) {
    tile[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[0];
  }
  kernel __attribute__((reqd_work_group_size(4, 2, 1))) void fixed(global int *out) { *out = 1; }`);

// Oclgrind is an interpreter, so it gets a smaller prime.
const PRIME = /oclgrind/i.test(gpu.info.platform) ? 10007 : 1000003;

test("a prime length is split, and every work-item runs once", () => {
  const count = gpu.buffer("int", PRIME + 5), range = { global: PRIME, offset: 5 };
  const recorded = gpu.record(() => visit(range, count, 0, 0));
  const [{ local, split, localSource }] = recorded.commands;
  assertEqual([recorded.commands.length, split, localSource], [1, true, "heuristic"]);
  assert(local[0] >= 32, `local is ${local}`);
  assertEqual(visit.suggestLocalSize(range, count, 0, 0), { local, source: "heuristic", split });
  recorded.run();
  visit(range, count, 0, 0);
  assertEqual(count, new Int32Array(PRIME + 5).fill(2, 5));
});

test("awkward 2D and 3D ranges are covered once", () => {
  for (const [width, height, depth] of [[4099, 3, 1], [3, 4099, 1], [7, 11, 131]]) {
    const count = gpu.buffer("int", width * height * depth);
    visit([width, height, depth], count, width, height);
    assertEqual(count, new Int32Array(count.length).fill(1));
  }
});

test("a kernel that reads the global size through a helper is not split", () => {
  const out = gpu.buffer("int", PRIME);
  assertEqual(sized.suggestLocalSize(PRIME, out).split, false);
  sized(PRIME, out);
  assertEqual(out, new Int32Array(PRIME).fill(PRIME));
});

const { tree, two, tiled, flag } = gpu.compile(`
  #define SIDE 8
  #define ADD_UP(s) for (int d = get_local_size(0) / 2; d > 0; d /= 2) { barrier(CLK_LOCAL_MEM_FENCE); if (l < d) s[l] += s[l + d]; }
  kernel void tree(global int *sum, local int *s) {
    int l = get_local_id(0);
    s[l] = 1;
    ADD_UP(s)
    if (l == 0) atomic_add(sum, s[0]);
  }
  kernel void two(global int *sum) {
    local int s[4 * SIDE], q[4 * SIDE];
    int l = get_local_id(0);
    s[l] = 1, q[l] = 2;
    ADD_UP(s) ADD_UP(q)
    if (l == 0) atomic_add(sum, s[0] + q[0]);
  }
  kernel void tiled(global int *out) {
    local int tile[SIDE][SIDE];
    tile[get_local_id(1)][get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    *out = tile[get_local_id(0)][get_local_id(1)];
  }
  kernel void flag(global int *out) {
    local int first;
    if (get_local_id(0) == 0) first = out[1];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == get_local_size(0) - 1) out[0] = first;
  }`);

test("no size is guessed for a kernel with local memory", () => {
  const out = gpu.buffer("int", 4096);
  assertThrows(() => tree(1000, out, gpu.local("int", 64)), /uses local memory.*local: 64}.*reqd_work_group_size.*"any"/);
  assertThrows(() => gpu.record(() => two(1024, out)), "local: 32}");
  assertThrows(() => tiled.suggestLocalSize([64, 64], out), "local: [8, 8]}");
  assertThrows(() => flag(64, out), "uses local memory");
  assertThrows(() => staged.tune(64, out), "local: 16}");
  const recorded = gpu.record(() => partial({ global: 64, local: 8 }, out, gpu.local("int", 8)));
  assertThrows(() => recorded.commands[0].update({ local: null }), "uses local memory");
  assertEqual(out, new Int32Array(4096));
});

test('local: "any" gets powers of two within the local arrays', () => {
  for (const n of [250, 1000, 6144]) {
    const sums = gpu.buffer("int", 2), range = { global: n, local: "any" };
    tree(range, sums, gpu.local("int", 48));
    two(range, sums.subarray(1));
    assertEqual(sums, [n, 3 * n]);
    assert(tree.suggestLocalSize(range, sums, gpu.local("int", 48)).local[0] <= 32 && two.suggestLocalSize(range, sums).local[0] <= 32);
  }
  const { local } = tiled.suggestLocalSize({ global: [1024, 96], local: "any" }, null);
  assert(local.every((side) => [1, 2, 4, 8].includes(side)), `local is ${local}`);
  assertThrows(() => two({ global: 64, local: "some" }, null), '"any"');
});

test("an automatic size allows for private arrays", () => {
  if (/oclgrind/i.test(gpu.info.platform)) skip("it would take minutes to interpret");
  const { spread } = gpu.compile(`
    typedef struct { int values[1024]; } Half;
    kernel void spread(global int *out) {
      Half mine[2];
      int g = get_global_id(0);
      for (int i = 0; i < 2048; i++) mine[i / 1024].values[i % 1024] = i + out[g];
      barrier(CLK_GLOBAL_MEM_FENCE);
      out[g] = mine[g & 1].values[(g + out[g]) % 1024];
    }`);
  const out = gpu.buffer("int", 16384);
  spread(out.length, out);
  assertEqual(out, Int32Array.from(out.read(), (_, g) => (g & 1) * 1024 + (g % 1024)));
});

test("sources come in their order", () => {
  const out = gpu.buffer("int", 64);
  assertEqual(fixed.suggestLocalSize([8, 8], out), { local: [4, 2], source: "required", split: false });
  assertEqual(sized.suggestLocalSize({ global: 63, local: 7 }, out), { local: [7], source: "explicit", split: false });
  assertEqual(sized.suggestLocalSize({ global: 64, local: "driver" }, out), { local: null, source: "driver", split: false });
});

test("the driver's suggestion is used where there is one", () => {
  if (!gpu.info.extensions.includes("cl_khr_suggested_local_work_size")) skip("the driver suggests no sizes");
  assertEqual(visit.suggestLocalSize(4096, gpu.buffer("int", 4096), 0, 0).source, "suggested");
});

test("on NVIDIA the shape of a group follows the kernel's strides", () => {
  if (gpu.info.backend !== "cuda") skip("strides are read from PTX");
  const { byRow, byColumn } = gpu.compile(`
    kernel void byRow(global int *out, int n) { out[get_global_id(1) * n + get_global_id(0)] = 1; }
    kernel void byColumn(global int *out, int n) { out[get_global_id(0) * n + get_global_id(1)] = 1; }`);
  const [wide, tall] = [byRow, byColumn].map((kernel) => kernel.suggestLocalSize([4096, 4096], null, 4096).local);
  assert(wide[0] >= 32 && tall[1] >= 32 && tall[0] < 32, `got ${wide} and ${tall}`);
});
