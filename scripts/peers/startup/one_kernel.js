// The smallest useful script. It prints how many milliseconds loading its program took.
const x = gpu.from(new Float32Array(1024).fill(1)), y = gpu.buffer("float", 1024);

const start = performance.now();
const { saxpy } = gpu.compile(`
  kernel void saxpy(global float *y, global const float *x, float a) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
  }`);
console.log(performance.now() - start);

saxpy(1024, y, x, 2);
if (y.read()[0] !== 2) throw new Error("wrong result");
