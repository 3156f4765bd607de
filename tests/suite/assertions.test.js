import { AssertionError, assert, assertClose, assertEqual, assertThrows, test } from "kiln/test";

// Written without the assertions under test, so that a broken one cannot vouch for itself.
function fails(assertion, ...parts) {
  try {
    assertion();
  } catch (error) {
    if (error instanceof AssertionError && parts.every((part) => error.message.includes(part))) return;
    throw error;
  }
  throw new Error(`passed, but should fail with: ${parts}`);
}

test("assert", () => {
  assert(1);
  fails(() => assert(0), "got 0");
  fails(() => assert(false, "why"), "why");
});

test("assertEqual goes deep", () => {
  const cyclic = () => {
    const node = { name: "a" };
    node.next = node;
    return node;
  };
  assertEqual({ a: [1, { b: NaN }], z: -0 }, { z: 0, a: [1, { b: NaN }] });
  assertEqual(cyclic(), cyclic());
  assertEqual(new Set([{ a: 1 }, 2]), new Set([2, { a: 1 }]));
  assertEqual(new Map([["a", [1]]]), new Map([["a", [1]]]));
  fails(() => assertEqual({ a: [1, { b: 2 }] }, { a: [1, { b: 3 }] }, "why"), "why: at a[1].b: got 2, expected 3");
  fails(() => assertEqual({}, { a: undefined }), "a is missing");
  fails(() => assertEqual({ a: 1 }, {}), "a is not expected");
  for (const [actual, expected] of [
    [1, "1"],
    [1, 1n],
    [null, undefined],
    [[], {}],
    [[0], 0],
    [[1, 2], [1]],
    [[[1, 2]], [1, 2]],
    [new Map(), {}],
    [new Set([1]), new Set([2])],
    [new Date(1), new Date(2)],
    [/a/, /b/],
    [new Error("a"), new Error("b")],
    [new ArrayBuffer(1), new ArrayBuffer(2)],
    [new Float32Array(1), 0],
    [new Float32Array(1), ["0"]],
    [Promise.resolve(), Promise.resolve()],
  ]) {
    fails(() => assertEqual(actual, expected));
    fails(() => assertEqual(expected, actual));
  }
});

test("buffers, typed arrays and plain arrays compare by value", () => {
  const buffer = gpu.from([1, 2, 3, 4], "int").reshape([2, 2]);
  for (const twin of [[1, 2, 3, 4], new Float64Array([1, 2, 3, 4]), gpu.from([1, 2, 3, 4], "half"), [1n, 2n, 3n, 4n]]) {
    assertEqual(buffer, twin);
    assertEqual(twin, buffer);
  }
  fails(() => assertEqual(buffer, [1, 2, 0, 4]), "1 of 4 values differs", "index 2 [1, 0]: got 3, expected 0");
  fails(() => assertEqual(buffer, [1, 2, 3]), "got 4 values, expected 3");
  fails(() => assertEqual(buffer, buffer.reshape([4, 1])), "shape");
  assertEqual(gpu.from([2n ** 64n - 1n], "ulong"), [2n ** 64n - 1n]);
  fails(() => assertEqual(gpu.from([2n ** 62n + 1n], "long"), [2n ** 62n]), "4611686018427387905");
});

test("the padding of float3 is not compared", () => {
  const points = gpu.from(new Float32Array([1, 2, 3, NaN, 4, 5, 6, 9]), "float3");
  assertClose(points, [1, 2, 3, 4, 5, 6]);
  assertClose(points, [1, 2, 3, 0, 4, 5, 6, 0]);
  fails(() => assertClose(points, [1, 2, 3, 4, 5, 7]), "index 5 [1, 2]");
});

test("buffers of structs compare field by field", () => {
  const Body = gpu.struct({ at: "float2", id: "int" });
  const bodies = gpu.from([{ at: [0.1, 2], id: 7 }], Body);
  assertClose(bodies, [{ at: [0.1, 2], id: 7 }]);
  fails(() => assertEqual(bodies, [{ at: [0.1, 2], id: 7 }]), "at [0].at[0]");
});

test("assertClose gives the count, the first and the worst", () => {
  const actual = new Float32Array(200_000).fill(1);
  Object.assign(actual, { 5: 1.5, 150_000: 9, 199_999: 2 });
  fails(
    () => assertClose(gpu.from(actual), 1),
    "3 of 200000 values differ",
    "first at index 5: got 1.5, expected 1",
    "worst at index 150000: got 9, expected 1, off by 8",
  );
  assertClose(actual, 1, { atol: 8 });
  assertClose(100.9, 100, { rtol: 0.01 });
  fails(() => assertClose(102, 100, { rtol: 0.01, message: "why" }), "why: got 102, expected 100");
});

test("NaN fails assertClose at its index", () => {
  const values = new Float32Array([1, 2, NaN, NaN]);
  fails(() => assertClose(values, values), "2 of 4", "first at index 2: got NaN");
  assertClose(values, values, { equalNaN: true });
});

test("assertClose does not pass for lack of numbers", () => {
  fails(() => assertClose(undefined, undefined));
  fails(() => assertClose([], 1));
  assertThrows(() => assertClose(1, 1, { rtoll: 1 }), 'did you mean "rtol"');
  assertThrows(() => assertClose(1, 1, 0.1), "must be an object");
  assertThrows(() => assertClose(1, 2, { atol: NaN }), "atol");
});

test("assertThrows", async () => {
  const bad = () => {
    throw new RangeError("too far");
  };
  for (const expected of [undefined, "far", /^too/g, RangeError]) assertEqual(assertThrows(bad, expected).message, "too far");
  fails(() => assertThrows(() => {}), "nothing was thrown");
  fails(() => assertThrows(bad, "near"), "near");
  fails(() => assertThrows(bad, TypeError), "TypeError");
  assertThrows(() => assertThrows("not a function"), TypeError);
  assertEqual((await assertThrows(async () => bad(), "far")).name, "RangeError");
  await assertThrows(() => assertThrows(async () => {}), "nothing was thrown");
});
