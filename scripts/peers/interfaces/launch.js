// The same launches for every way into Kiln. It prints the microseconds that one takes.
const { saxpy } = gpu.compile(`
  kernel void saxpy(global float *y, global const float *x, float a) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
  }`);
const items = 1024, launches = 1000, rounds = 101;
const x = gpu.buffer("float", items).fill(1), y = gpu.buffer("float", items);

const times = [];
for (let round = 0; round < rounds; round++) {
  const start = performance.now();
  for (let i = 0; i < launches; i++) saxpy(items, y, x, 2);
  gpu.sync();
  times.push((performance.now() - start) * 1000 / launches);
}
if (y.read()[0] !== 2 * launches * rounds) throw new Error("wrong result");
console.log(`median=${times.sort((a, b) => a - b)[rounds >> 1]};`);
export {};
