// Draws the Mandelbrot set and saves it as a PNG.
//
//   kiln run scripts/mandelbrot.js [OUT.png]
import { loadImage, saveImage } from "kiln/io";
import { assertClose, assertEqual } from "kiln/test";
import { interpreted, outputPath } from "./lib/example.js";

const [width, height, limit] = interpreted ? [96, 64, 100] : [1536, 1024, 500];
const corner = [-2.2, -1.1];
const pixelSize = 3.3 / width;

const { mandelbrot } = gpu.compile(`
  // Stores the logarithm of the escape time, smoothed so that it shows no bands, or 0 inside the set.
  kernel void mandelbrot(global float *out, int width, float2 corner, float pixelSize, int limit) {
    int x = get_global_id(0), y = get_global_id(1);
    float2 c = corner + pixelSize * (float2)(x, y), z = 0;
    int steps = 0;
    for (; steps < limit && dot(z, z) < 256; steps++)
      z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    out[y * width + x] = steps == limit ? 0 : log(steps + 3 - log2(log(dot(z, z))));
  }`);

const escape = gpu.buffer("float", [height, width]);
mandelbrot([width, height], escape, width, corner, pixelSize, limit);

const path = outputPath(kiln.args[0], "mandelbrot.png");
saveImage(path, escape); // a 2D float buffer becomes a heat map

const inside = escape.read().filter((value) => value === 0).length;
const area = inside * pixelSize ** 2;
assertClose(area, 1.5066, { rtol: interpreted ? 0.1 : 0.02, message: "the area of the set" });
assertEqual(loadImage(path).shape, [height, width]);
console.log(`Saved ${path} (${width}x${height}). The set covers an area of ${area.toFixed(3)}.`);
