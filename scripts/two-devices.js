// Splits one job over two devices: finding the longest Collatz sequence below a bound.
// With only one device, it takes both halves.
//
//   kiln run scripts/two-devices.js [OTHER-DEVICE]
import { assertEqual } from "kiln/test";
import { interpreted } from "./lib/example.js";

const [bound, knownStart, knownSteps] = interpreted ? [1000, 871, 178] : [1_000_000, 837_799, 524];

const source = `
  kernel void collatz(global int *steps, ulong first) {
    int count = 0;
    for (ulong value = first + get_global_id(0); value > 1; count++)
      value = value % 2 ? 3 * value + 1 : value / 2;
    steps[get_global_id(0)] = count;
  }`;

const other = kiln.args[0] ?? kiln.devices().find((listing) => !listing.default);
const devices = [gpu, kiln.open(other)];
const share = bound / devices.length;

// Launches return at once, so the devices work at the same time.
const parts = devices.map((device, i) => {
  const steps = device.buffer("int", share);
  device.compile(source).collatz(share, steps, i * share);
  console.log(`${i * share} to ${(i + 1) * share - 1} on ${device.info.name}`);
  return steps;
});

// A copy waits for the device that it comes from.
const all = gpu.buffer("int", bound);
parts.forEach((part, i) => all.subarray(i * share, (i + 1) * share).copy(part));

const steps = all.read();
const longest = steps.reduce((most, count) => Math.max(most, count));
const start = steps.indexOf(longest);
assertEqual([start, longest, steps[27]], [knownStart, knownSteps, 111]);
console.log(`${start} takes the most steps: ${longest}`);
