// Prints the milliseconds from the source in a file to the first result of its kernel "first".
const out = gpu.buffer("float", 64);

const start = performance.now();
gpu.load(kiln.args[0]).first({ global: 64, local: 64 }, out);
if (out.read()[0] !== 1) throw new Error("wrong result");
console.log(performance.now() - start);
