// Plain kernels, specialised and as written. specialise.json has the launches of both sides.
import { random } from "kiln/array";
import { measureEach, report, timeBothWays } from "./peer.js";
import sizes from "./specialise.json";

const { length, calls, launches } = gpu.info.type === "gpu" ? sizes.gpu : sizes.cpu;
const kernels = gpu.load("specialise.cl");
const [out, a, b] = [1, 2, 3].map((seed) => random(length, { seed }));

measureEach(Object.fromEntries(Object.entries(launches).map(([name, { n, ...range }]) => [name, () => {
  const sides = timeBothWays(name, [out], () => kernels[name](range, out, a, b, n), (recorded) => {
    for (let i = 0; i < calls; i++) recorded.run();
  });
  for (const { who, ms } of sides) report(name, who, ms * 1000 / calls, "µs");
}])));
