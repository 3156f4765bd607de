import { bench } from "kiln/bench";
import { assertThrows, test } from "kiln/test";

const nothing = () => {};

for (const [message, ...args] of [
  ["the name must be a string", nothing],
  ["the name is empty", "", nothing],
  ["fn must be a function", "a", 3],
  ["fn must not be async", "a", async () => {}],
  ["there are no variants", "a", {}],
  ['variant "b" must be a function', "a", { b: null }],
  ['did you mean "verify"', "a", nothing, { verfy: nothing }],
  ["setup must not be async", "a", nothing, { setup: async () => {} }],
  ['axis "n" must be an array', "a", nothing, { axes: { n: 4 } }],
  ['axis "n" has no values', "a", nothing, { axes: { n: [] } }],
  ['"4" is given twice', "a", nothing, { axes: { n: [4, "4"] } }],
  ["past the limit of 10000", "a", nothing, { axes: { n: new Uint8Array(10_001) } }],
  ["bytes must be a number", "a", nothing, { bytes: NaN }],
  ["flops must be a number", "a", nothing, { flops: -1 }],
  ['cache must be "warm" or "cold"', "a", nothing, { cache: "hot" }],
  ["maxTime must be above 0", "a", nothing, { maxTime: 0 }],
]) {
  test(`bench refuses with: ${message}`, () => assertThrows(() => bench(...args), message));
}
