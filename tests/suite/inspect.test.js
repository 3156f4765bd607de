import { assert, assertEqual, assertThrows, test } from "kiln/test";

const source = `
  kernel void lookup(global float *x, int at) {
    volatile float table[512];
    char cut = 300;
    for (int i = 0; i < 512; i++) table[i] = x[i];
    x[get_global_id(0)] = table[at] + cut;
  }
  kernel void passed(global float *x, local float *tile) { x[get_global_id(0)] = tile[get_local_id(0)]; }`;
const { lookup, passed } = gpu.compile(source);
const onNVIDIA = gpu.info.vendor.includes("NVIDIA");

test("warnings have their place, also when the program comes from the cache", () => {
  for (const { warnings } of [passed, gpu.compile(source).lookup]) {
    assertEqual(warnings.length, 1, warnings.join("\n"));
    assert(/inspect.test.js:6:\d+: warning: .*300/.test(warnings[0]), warnings[0]);
  }
});

test("a count is a number, or null where the driver cannot say", () => {
  if (onNVIDIA) {
    assert(lookup.registers > 0 && lookup.assembly.includes(".entry lookup") && !lookup.assembly.includes(".entry passed"));
    assert(lookup.privateMemory >= 2048, `${lookup.privateMemory} bytes`);
    assertEqual([lookup.spills, passed.privateMemory], [0, 0]);
  } else {
    assertEqual([lookup.registers, lookup.assembly], [null, null]);
    assert(lookup.privateMemory === null || lookup.privateMemory > passed.privateMemory);
  }
});

test("occupancy checks its range, and says what limits it", () => {
  const x = gpu.buffer("float", 1), many = 1 << 24;
  assertThrows(() => lookup.occupancy({ global: 10, local: 4 }), "does not divide");
  assertThrows(() => lookup.occupancy(0), "no work-items");
  assertThrows(() => passed.occupancy({ global: 64, local: 64 }), "pass the arguments");
  const found = [
    lookup.occupancy({ global: 64, local: 64 }),
    passed.occupancy({ global: many, local: 16 }, x, gpu.local("float", 16)),
    passed.occupancy({ global: many, local: 64 }, x, gpu.local("float", 8000)),
    passed.occupancy({ global: many, local: 256 }, x, gpu.local("float", 256)),
  ];
  if (gpu.info.backend !== "cuda") return assertEqual(found, [null, null, null, null]);
  assertEqual(found.map((o) => o.limit), ["range", "groupSize", "localMemory", null]);
  assertEqual([found[3].fraction, found[3].local], [1, [256]]);
});
