import { expr } from "kiln/array";
import { assert, assertClose, assertEqual, assertThrows, skip, test } from "kiln/test";
import { search } from "kiln/tune";

const onCuda = gpu.info.backend === "cuda";
const EMPTY = "__global__ void empty(float *x) {}";
const load = () => gpu.load("programs/kernels.cu", { instances: ["scale<float>", "scale<int>"] });
const iota = (n, type = "int") => gpu.from(Array.from({ length: n }, (_, i) => i), type);
const values = (buffer) => [...buffer.read()];
const Body = gpu.struct({ place: "float[3]", kind: "int", mass: "double" });

let shared;
function cudaTest(name, fn) {
  test(name, () => {
    if (!onCuda) skip("needs an NVIDIA GPU");
    try {
      shared ??= load();
    } catch (error) {
      if (/needs NVIDIA's compiler/.test(error.message)) skip("needs NVRTC");
      throw error;
    }
    fn(shared);
  });
}

test("CUDA C on another device is refused by name", () => {
  assertThrows(() => gpu.compile(EMPTY, { language: "cuda" }), /CUDA C (runs only on NVIDIA's GPUs|needs the CUDA back end)/);
  assertThrows(load, /CUDA C/);
}, { skip: onCuda && "this device takes it" });

test("CUDA C given as OpenCL C gets the cause", () => {
  assertThrows(() => gpu.compile(EMPTY), /looks like CUDA C.*language: "cuda"/);
  assertThrows(() => gpu.compile(EMPTY, { instances: ["f<int>"] }), /templates of CUDA C/);
  assertThrows(() => gpu.compile(EMPTY, { language: "hip" }), /"opencl" or "cuda", not "hip"/);
});

test("grid and block describe a range in any language", () => {
  const { ids } = gpu.compile(`kernel void ids(global int *x) {
    x[get_global_id(1) * get_global_size(0) + get_global_id(0)] = 10 * get_group_id(0) + get_local_id(1);
  }`);
  const x = gpu.buffer("int", 8);
  ids({ grid: 2, block: [2, 2] }, x);
  assertEqual(values(x), [0, 0, 10, 10, 1, 1, 11, 11]);
  ids({ grid: 0, block: 4 }, x);
  using recorded = gpu.record(() => ids({ global: 1, offset: 1 }, x));
  recorded.commands[0].update({ grid: [2, 2], block: [2, 1] });
  recorded.run();
  assertEqual(values(x), [0, 0, 10, 10, 0, 0, 10, 10]);
  assertThrows(() => recorded.commands[0].update({ grid: 1 }), /both grid and block/);
  for (const range of [{ grid: 2 }, { block: 2 }, { grid: 2, block: 2, global: 4 }, { global: 4, block: 2 }]) {
    assertThrows(() => ids(range, x), /both grid and block/);
  }
  assertThrows(() => ids({ grid: 1, block: [1, 0] }, x), /block 1x0 has a 0/);
  assertThrows(() => ids({ grid: 2 ** 50, block: 2 ** 20 }, x), /limit of 2\^48/);
  assertThrows(() => ids({ grid: 1, block: 1, shared: 16 }, x), /OpenCL C does not have/);
  assertThrows(() => ids({ grid: 1, block: 1, shared: -1 }, x), /shared/);
});

cudaTest("arguments are checked against their real types", ({ saxpy, plane, lengths, "scale<int>": scale }) => {
  const x = iota(4, "float"), y = iota(4, "float");
  saxpy({ grid: 1, block: 32 }, y, x, 2, 3);
  assertEqual(values(y), [0, 3, 6, 3]);
  assertThrows(() => saxpy(4, y, iota(4), 2, 4), /const real \*x, where real is float.*got int elements/);
  assertThrows(() => saxpy(4, y, x, 2, -1), /size_t n/);
  assertThrows(() => plane(4, x, 4), /int32_t \*cells/);
  assertThrows(() => scale(4, iota(4), 0.5), /int by/);
  lengths(2, y, iota(6, "float"));
  assertEqual(values(y).slice(0, 2), [3, 12]);
  assertThrows(() => lengths(2, y, gpu.buffer("float3", 2)), /fourth lane/);
});

cudaTest("templates are found under the names given", (program) => {
  const x = iota(3, "float");
  program["scale<float>"](3, x, 0.5);
  assertEqual(values(x), [0, 0.5, 1]);
  assertThrows(() => program["scale<double>"], /instances: \["scale<double>"\]/);
});

cudaTest("structs, enums, bools and halves pass", ({ "physics::move": move, halves }) => {
  assertEqual(gpu.struct(move, 0).fields, Body.fields);
  const bodies = gpu.buffer(Body, 2), change = Body({ place: [0, 0, 0], kind: 7, mass: 0.25 });
  move(2, bodies, change, [1, 2, 3], 1, true);
  move(1, bodies, change, [1, 2, 3], 0, false);
  assertEqual(bodies.read(), [{ place: [0, 0, 9], kind: 14, mass: 0.25 }, { place: [0, 0, 6], kind: 7, mass: 0.25 }]);
  assertThrows(() => move(2, bodies, change, [1, 2, 3], 1, 2), /true or false/);
  for (const wrong of [{ place: "float[3]", kind: "float", mass: "double" }, { at: "float[3]", sort: "float", m: "double" }]) {
    assertThrows(() => move(2, gpu.buffer(gpu.struct(wrong), 2), change, [1, 2, 3], 1, true), /is int in the kernel's Body/);
  }
  const x = iota(3, "half");
  halves(3, x, 0.5, [9, 1]);
  assertEqual(values(x), [1, 1.5, 2]);
});

cudaTest("variables are buffers, and keep their order in a recording", () => {
  const program = load(), { weigh, count, keep } = program, weights = program.variable("weights"), x = gpu.buffer("float", 4);
  assertEqual([weights.shape, values(weights)], [[2, 2], [1, 2, 3, 4]]);
  using steps = gpu.record(() => {
    weigh(4, x);
    expr.into(weights)`${weights} * 2`;
    weigh(4, x);
    weights.fill(1);
    count(10, 3);
  });
  steps.optimize().run(2);
  assertEqual([values(x), values(program.total)], [[6, 9, 12, 15], [60]]);
  weights.write([5, 6, 7, 8]);
  weigh(4, x.fill(0));
  assertEqual(values(x), [5, 6, 7, 8]);
  keep(1, gpu.from([{ place: [1, 2, 3], kind: 4, mass: 5 }], Body));
  assertEqual(program.variable("heaviest").read(), [{ place: [1, 2, 3], kind: 4, mass: 5 }]);
  assertEqual(values(load().variable("total")), [0]);
  assertThrows(() => program.variable("totl"), /total/);
});

cudaTest("dynamic shared memory goes past 48 KiB", ({ reverse }) => {
  const n = 15_000, x = iota(2 * n), range = { grid: 2, block: 256, shared: 4 * n };
  reverse(range, x, n);
  const reversed = values(x);
  assertEqual([reversed[0], reversed[n - 1], reversed[n]], [n - 1, 0, 2 * n - 1]);
  using recorded = gpu.record(() => reverse({ ...range, shared: 400 }, x, 100)).optimize();
  recorded.commands[0].update({ shared: 4 * n, args: { n } });
  recorded.optimize().run(2);
  assertEqual(values(x), reversed);
  assertThrows(() => reverse({ grid: 2, block: 256 }, x, n), /extern __shared__/);
  assertThrows(() => reverse({ ...range, shared: 1 << 20 }, x, n), /a block has at most/);
});

cudaTest("a block size is chosen only where it cannot show", ({ plane, overGrid, place, reverse, bounded }) => {
  const [width, height] = [4099, 3], cells = gpu.buffer("int", width * height);
  using recorded = gpu.record(() => plane([width, height], cells, width));
  assert(recorded.commands[0].split);
  recorded.run();
  assertEqual(values(cells), Array.from({ length: width * height }, (_, i) => 1000 * Math.floor(i / width) + i % width));
  plane({ global: [1, 1], offset: [2, 1] }, cells.fill(0), width);
  assertEqual(values(cells)[width + 2], 1002);
  const tall = gpu.buffer("int", 70_000);
  plane({ grid: [1, 70_000], block: 1 }, tall, 1);
  assertEqual(values(tall)[69_999], 69_999_000);
  overGrid(64, cells.fill(0), 1000);
  assertEqual(values(cells).slice(998, 1001), [998, 999, 0]);
  assertThrows(() => overGrid({ global: 64, offset: 1 }, cells, 64), /an offset cannot move/);
  assertThrows(() => place(64, cells), /other than for its global index.*\{grid, block\}/);
  place({ global: 64, local: "any" }, cells);
  assertThrows(() => reverse({ global: 64, shared: 256 }, cells, 64), /uses shared memory/);
  assertThrows(() => plane({ global: 64, local: "driver" }, cells, 64), /does not run CUDA C/);
  assertThrows(() => bounded({ grid: 1, block: 256 }, cells), /at most 128/);
});

cudaTest("both languages share buffers, a graph and a fused kernel", ({ saxpy, calls, "scale<float>": scale }) => {
  const { bump } = gpu.compile("kernel void bump(global float *x) { x[get_global_id(0)] += 0.1f; }");
  const n = 100_003, x = iota(n, "float");
  const [written, fused] = [false, true].map((optimize) => {
    const y = iota(n, "float");
    using steps = gpu.record(() => {
      saxpy({ grid: Math.ceil(n / 256), block: 256 }, y, x, 0.3, n);
      bump(n, y);
      scale(n, y, 0.7);
      expr.into(y)`${y} - ${x}`;
      calls(n, y);
    }, { optimize, mode: "graph" });
    if (optimize) assert(steps.optimize().launches <= 3, String(steps));
    steps.run(3);
    return y;
  });
  assertEqual(fused.as("uint"), written.as("uint"));
  const step = (y) => 2 * (0.7 * (y + 0.3 * (n - 1) + 0.1) - (n - 1));
  assertClose(values(fused)[n - 1], step(step(step(n - 1))), { rtol: 1e-4 });
});

cudaTest("a loop on the device passes its count", ({ "scale<int>": scale, count, total }) => {
  const x = gpu.buffer("int", 1031).fill(1), by = gpu.buffer("int", 1);
  total.fill(0);
  gpu.record(() => gpu.repeat(5, (i) => {
    expr.into(by)`${i} + 1`;
    scale(x.length, x, by);
  })).run();
  gpu.record(() => gpu.repeat(5, (i) => count(2, i))).run();
  assertEqual([values(x)[0], values(x)[1030], values(total)], [120, 120, [20]]);
});

cudaTest("tuning keeps the data", ({ saxpy }) => {
  const n = 1 << 16, y = gpu.buffer("float", n), x = gpu.buffer("float", n).fill(1);
  saxpy.tune(n, y, x, 2, n);
  saxpy(n, y, x, 2, n);
  assertEqual([saxpy.suggestLocalSize(n, y, x, 2, n).source, values(y)[n - 1]], ["tuned", 2]);
});

cudaTest("a build error has a caret", () => {
  assertThrows(() => gpu.compile("__global__ void k(int *x) { *x = nope; }", { language: "cuda" }),
    /cuda\.test\.js:\d+:68: error: identifier "nope" is undefined\n.*\n +\| {68}\^/);
});

cudaTest("a search sets variables before each candidate", () => {
  const { results } = search({
    source: "__constant__ int table[4]; __global__ void look(int *x) { x[threadIdx.x] = table[(threadIdx.x + SHIFT) % 4]; }",
    language: "cuda", defines: { SHIFT: [0, 1] }, grid: 1, block: [4],
    args: [gpu.buffer("int", 4)], variables: { table: Int32Array.of(5, 6, 7, 8) }, reference: { x: Int32Array.of(6, 7, 8, 5) },
  });
  assertEqual(results.filter(({ problem }) => !problem).map(({ defines }) => defines.SHIFT), [1]);
});
