import { assert, assertEqual, assertThrows, test } from "kiln/test";

const listed = kiln.devices();
const otherListing = listed.find((device) => !device.default);
const withTwo = { skip: !otherListing && "there is only one device" };

test("the list marks the default, and opening it gives gpu", () => {
  const chosen = listed.filter((device) => device.default);
  assertEqual(chosen.map((device) => device.name), [gpu.info.name]);
  assert(kiln.open() === gpu);
  assertThrows(() => kiln.open("no such device"), gpu.info.name);
});

test("buffers and images are copied between devices", () => {
  const other = kiln.open(otherListing.index);
  assert(other === kiln.open(otherListing));
  assertEqual(other.buffer("int", 2).copy(gpu.from([1, 2, 3], "int").subarray(1)).read(), new Int32Array([2, 3]));
  const format = { width: 1, height: 1 };
  assertEqual([...other.image(format).copy(gpu.image(format).fill(3)).read()], [3, 3, 3, 3]);
}, withTwo);

test("work on the wrong device is an error that says so", () => {
  const stranger = kiln.open(otherListing.index).buffer("int", 1);
  const { clear } = gpu.compile("kernel void clear(global int *n) { *n = 0; }");
  assertThrows(() => clear(1, stranger), "on another device");
  assertThrows(() => gpu.record(() => stranger.fill(1)), "belongs to one device");
  assertThrows(() => gpu.record(() => gpu.buffer("int", 1).copy(stranger)), "while recording");
  assertEqual(stranger.read()[0], 0);
}, withTwo);
