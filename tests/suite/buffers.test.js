import { assert, assertEqual, assertThrows, test } from "kiln/test";

const { add } = gpu.compile(`kernel void add(global int *to, global const int *from) { to[get_global_id(0)] += from[get_global_id(0)]; }`);
const counting = (n) => gpu.from(Int32Array.from({ length: n }, (_, i) => i));
const values = (buffer) => [...buffer.read()];

test("a new buffer is zero, even in memory used before", () => {
  gpu.buffer("int", 33).fill(7).release();
  const buffer = gpu.buffer("int", [3, 11]);
  assertEqual([buffer.type, buffer.length, buffer.shape, buffer.bytes], ["int", 33, [3, 11], 132]);
  assertEqual(values(buffer), Array(33).fill(0));
});

test("from keeps a typed array's type, and converts when told", () => {
  assertEqual([gpu.from(new Uint16Array(1)).type, gpu.from(new BigInt64Array(1)).type, gpu.from([1]).type], ["ushort", "long", "float"]);
  assertEqual(gpu.from(new Float64Array([1, 2]), "int").read(), new Int32Array([1, 2]));
  assertEqual(gpu.from([[1, 2, 3], [4, 5, 6]]).shape, [2, 3]);
  assertEqual(gpu.from(new Float32Array(8), "float4").length, 2);
  assertThrows(() => gpu.from(new Float32Array([1, 0.5]), "int"), "index 1: 0.5 is not a whole number");
  assertThrows(() => gpu.from([[1, 2], [3]]), "rows differ");
  assertThrows(() => gpu.from([1, "2"]), "index 1");
});

test("the array may change as soon as from or write returns", () => {
  const array = new Int32Array(5000).fill(1);
  const first = gpu.from(array);
  array.fill(2);
  const second = gpu.buffer("int", array.length).write(array);
  array.fill(3);
  assertEqual([first.read()[4999], second.read()[4999]], [1, 2]);
});

test("write takes an offset, and never overruns", () => {
  const buffer = gpu.buffer("int", 4).write([7, 8], 1);
  assertThrows(() => buffer.write([1, 2], 3), "do not fit");
  assertEqual(values(buffer), [0, 7, 8, 0]);
});

test("read fills an array of the same type and size", () => {
  const into = new Int32Array(5);
  counting(3).read(into.subarray(1, 4));
  assertEqual([...into], [0, 0, 1, 2, 0]);
  assertThrows(() => counting(3).read(into), "20 bytes");
  assertThrows(() => counting(3).read(new Float32Array(3)), "Int32Array");
});

test("empty buffers and views", () => {
  for (const empty of [gpu.buffer("int", 0), gpu.from([], "int"), counting(4).subarray(4)]) {
    assertEqual(empty.fill(1).write([]).copy(empty).read(), new Int32Array(0));
  }
});

test("views work as arguments at any offset", () => {
  const buffer = counting(12);
  add(7, buffer.subarray(3, 10), counting(40).subarray(1).subarray(20, 27));
  assertEqual(values(buffer), [0, 1, 2, 24, 26, 28, 30, 32, 34, 36, 10, 11]);
  assertEqual(values(buffer.subarray(-2)), [10, 11]);
  assertThrows(() => buffer.subarray(5, 13), "not within");
});

test("as and reshape share the bytes", () => {
  const buffer = gpu.buffer("float", [2, 4]);
  buffer.as("uint").subarray(0, 1).fill(0x3f800000);
  assertEqual([buffer.reshape([4, 2]).read()[0], buffer.as("float4").shape], [1, [2, 1]]);
  assertThrows(() => buffer.subarray(0, 3).as("double"), "no whole number");
  assertThrows(() => buffer.subarray(1, 3).as("double"), "alignment");
});

test("fill handles every element size at any offset", () => {
  assertEqual(values(gpu.buffer("uchar", 7).subarray(1, 6).fill(9)), [9, 9, 9, 9, 9]);
  assertEqual(values(gpu.buffer("short2", 3).subarray(1).fill([1, -1])), [1, -1, 1, -1]);
  const lanes = Array.from({ length: 16 }, (_, i) => i / 3);
  assertEqual(values(gpu.buffer("double16", 2).fill(lanes)), [...lanes, ...lanes]);
});

test("copy is right when the two overlap, and checks type and size", () => {
  const buffer = counting(6);
  buffer.subarray(1).copy(buffer.subarray(0, 5));
  assertEqual(values(buffer), [0, 0, 1, 2, 3, 4]);
  assertThrows(() => buffer.copy(counting(5)), "subarray()");
  assertThrows(() => buffer.copy(gpu.buffer("float", 6)), "as()");
});

test("release ends a buffer and its views, and a view alone", () => {
  const buffer = counting(4), view = buffer.subarray(1);
  {
    using part = buffer.subarray(2);
    part.fill(9);
  }
  assertEqual(values(buffer), [0, 1, 9, 9]);
  buffer.release();
  buffer.release();
  for (const use of [() => buffer.read(), () => view.fill(1), () => add(1, view, view), () => buffer.subarray(1)]) assertThrows(use, "released");
});

test("a temporary lives until its work ends", () => {
  const total = gpu.buffer("int", 64);
  for (let i = 0; i < 20; i++) {
    add(64, total, gpu.buffer("int", 64).fill(i));
    if (i % 5 === 0) gpu.memory();
  }
  assertEqual(total.read()[63], 190);
});

test("dropped buffers are reclaimed", () => {
  const before = gpu.memory().inUse;
  for (let i = 0; i < 10; i++) gpu.buffer("uchar", 1 << 16);
  assert(gpu.memory().inUse <= before + (2 << 16));
});

test("running out of memory names the bytes, and the script goes on", () => {
  assertThrows(() => gpu.buffer("uchar", 2 ** 45), /asked for 35184372088832 bytes with \d+ bytes in use/);
  assertThrows(() => gpu.buffer("float", [2 ** 40, 2 ** 40]), "2^53");
  assertEqual(values(counting(2)), [0, 1]);
});

test("indexing a buffer says what to do instead", () => {
  assertThrows(() => counting(2)[0], "read()[0]");
  assertThrows(() => (counting(2)[0] = 1), "write(");
});

test("printing shows both ends", () => {
  assertEqual(String(counting(100)), "Buffer int[100] [0, 1, 2, 3, …, 96, 97, 98, 99]");
});

test("data that the host cannot hold is an error", () => {
  const Block = gpu.struct({ bytes: "uchar[1048576]" }), block = Block({ bytes: new Uint8Array(1 << 20) });
  assertThrows(() => gpu.from(Array(1 << 14).fill(Array(1 << 14).fill(block)), Block), "host memory");
});

test("doubles are rounded to floats, and one that overflows is named", () => {
  const doubles = new Float64Array([0.1, -Infinity, 1e-50, 3e38]);
  assertEqual([...gpu.from(doubles, "float").read()], [...new Float32Array(doubles)]);
  assertThrows(() => gpu.from(new Float64Array([1, -1e39]), "float"), "index 1");
});

test("operators on a buffer point to expr, and text still works", () => {
  const x = counting(2);
  for (const use of [() => x * 2, () => x > 0, () => x + 1, () => -x, () => Math.sqrt(x)]) assertThrows(use, "expr`");
  assertEqual([`${x}`, [x].join()], ["Buffer int[2] [0, 1]", "Buffer int[2] [0, 1]"]);
});

test("packed triples are not taken for three-lane vectors", () => {
  const flat = Array.from({ length: 12 }, (_, i) => i + 1), rows = gpu.from(flat, "float", [4, 3]);
  const { first, scratch } = gpu.compile(`
    kernel void first(global const float3 *p, global float *x) { x[get_global_id(0)] = p[get_global_id(0)].x; }
    kernel void scratch(local float3 *p) {}`);
  const xs = gpu.buffer("float", 3), points = gpu.buffer("float3", 3);
  for (const use of [
    () => first(3, rows, xs), () => first(3, rows.reshape(12), xs), () => rows.as("float3"), () => rows.reshape(12).as("float3"),
    () => points.copy(rows),
    () => points.as("float").copy(rows), () => gpu.from(flat, "float3"), () => gpu.from(new Uint8Array(flat), "uchar3"),
    () => gpu.buffer("float3", 4).write(flat), () => scratch({ global: 4, local: 4 }, gpu.local("float", 12)),
  ]) assertThrows(use, "packed triples");
  for (const padded of [rows.reshape([3, 4]), rows.reshape(12).as("float4"), points.write(flat), points.as("float"), gpu.from(points.read(), "float3")]) {
    first(3, padded, xs.fill(0));
    assertEqual(values(xs), [1, 5, 9]);
  }
  assertThrows(() => first(1, points, points), "padding");
  assertThrows(() => rows.copy(points), "padding");
});

test("the padding of three-lane vectors reads as zero", () => {
  const points = gpu.buffer("short4", 2).fill(7).as("short3");
  assertEqual([values(points), values(points.as("short").subarray(2, 6))], [[7, 7, 7, 0, 7, 7, 7, 0], [7, 0, 7, 7]]);
  assertEqual(values(points.fill(2).as("short4")), [2, 2, 2, 0, 2, 2, 2, 0]);
});
