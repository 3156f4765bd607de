// Blurs a picture through an image and a sampler. Without a file, it draws a chessboard to blur.
//
//   kiln run scripts/blur.js [IN.png|IN.jpg [OUT.png]]
import { loadImage, saveImage } from "kiln/io";
import { assertClose } from "kiln/test";
import { interpreted, outputPath } from "./lib/example.js";

if (!gpu.info.images) throw new Error(`${gpu.info.name} has no support for images`);

const { chessboard, blur } = gpu.compile(`
  kernel void chessboard(write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 shade = convert_float2(at) / convert_float2(get_image_dim(out));
    write_imagef(out, at, (at.x / 8 + at.y / 8) % 2 ? (float4)(shade, 1, 1) : (float4)(0, 0, 0, 1));
  }

  // A linear sample at a pixel's corner is the mean of four pixels, so four samples make a 3x3 Gaussian.
  kernel void blur(write_only image2d_t out, read_only image2d_t in, sampler_t sampler) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int corner = 0; corner < 4; corner++)
      sum += read_imagef(in, sampler, convert_float2(at + (int2)(corner % 2, corner / 2)));
    write_imagef(out, at, sum / 4);
  }`);

/** @returns {DeviceImage} */
function input() {
  if (kiln.args[0]) return loadImage(kiln.resolve(kiln.args[0]), { image: true, type: "uchar4" });
  const side = interpreted ? 32 : 256;
  const board = gpu.image({ width: side, height: side, type: "unorm8" });
  chessboard([side, side], board);
  return board;
}

const sharp = input();
const { width, height } = sharp;
const soft = gpu.image({ width, height, type: "unorm8" });
blur([width, height], soft, sharp, gpu.sampler({ filter: "linear", addressing: "clampToEdge" }));

const pixels = sharp.read();

/**
 * One blurred channel, worked out on the host.
 * @param {number} x
 * @param {number} y
 * @param {number} channel
 * @returns {number}
 */
function blurred(x, y, channel) {
  let sum = 0;
  for (const dy of [-1, 0, 0, 1]) {
    for (const dx of [-1, 0, 0, 1]) {
      const [column, row] = [Math.min(Math.max(x + dx, 0), width - 1), Math.min(Math.max(y + dy, 0), height - 1)];
      sum += pixels[4 * (row * width + column) + channel];
    }
  }
  return sum / 16;
}

const middle = height >> 1;
const expected = Array.from({ length: 4 * width }, (_, i) => blurred(i >> 2, middle, i & 3));
assertClose(soft.read().subarray(4 * width * middle, 4 * width * (middle + 1)), expected, { atol: 1 });

const path = outputPath(kiln.args[1], "blur.png");
saveImage(path, soft);
console.log(`Saved ${path} (${width}x${height}). Its middle row matches a blur done on the host.`);
