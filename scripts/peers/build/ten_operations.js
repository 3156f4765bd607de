// Prints the milliseconds that the first use of ten array operations takes.
import { arange, argmax, dot, expr, histogram, matmul, random, scan, sort, sum } from "kiln/array";

const start = performance.now();
const x = random(4096, { seed: 1 }), y = expr`${x} * 2 + ${arange(4096)}`;
sum(y);
argmax(y);
dot(x, y);
scan(y);
sort(x);
histogram(x, 16, { range: [0, 1] });
matmul(x.reshape([64, 64]), y.reshape([64, 64])).read();
console.log(performance.now() - start);
