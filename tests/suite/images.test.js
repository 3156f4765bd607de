import { assertClose, assertEqual, assertThrows, test } from "kiln/test";

const options = { skip: !gpu.info.images && "the device has no images" };
const program = gpu.info.images && gpu.compile(`
  kernel void sample(global float4 *out, read_only image2d_t image, sampler_t sampler, float2 at) { *out = read_imagef(image, sampler, at); }
  kernel void invert(write_only image2d_t to, read_only image2d_t from) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, 1 - read_imagef(from, at));
  }
  kernel void voxel(global uint *out, read_only image3d_t volume, int4 at) { *out = read_imageui(volume, at).y; }`);

test("the common formats hold what was written", () => {
  for (const type of ["unorm8", "snorm8", "unorm16", "uchar", "short", "int", "uint", "half", "float"]) {
    if (type === "snorm8" && gpu.info.vendor.includes("NVIDIA")) continue; // its driver has no such format
    for (const order of ["r", "rgba"]) {
      const image = gpu.image({ width: 3, height: 2, order, type });
      const data = Array.from({ length: 6 * image.channels }, (_, i) => i);
      assertEqual([...image.read()], data.map(() => 0));
      assertEqual([...image.write(data).read()], data);
    }
  }
}, options);

test("samplers filter and wrap", () => {
  const image = gpu.image({ width: 2, height: 1, data: [0, 0, 0, 0, 8, 8, 8, 8] }), out = gpu.buffer("float4", 1);
  const sampled = (sampler, x) => (program.sample(1, out, image, gpu.sampler(sampler), [x, 0.5]), out.read()[0]);
  assertClose([sampled({ filter: "linear" }, 1), sampled({}, 9), sampled({ addressing: "clamp" }, 9)], [4, 8, 0]);
  assertEqual(sampled({ addressing: "repeat", normalized: true }, 1.25), 0);
  assertThrows(() => gpu.sampler({ addressing: "repeat" }), "normalized");
}, options);

test("a 3D image", () => {
  const volume = gpu.image({ width: 2, height: 2, depth: 3, type: "uint", data: Array.from({ length: 48 }, (_, i) => i) });
  const out = gpu.buffer("uint", 1);
  program.voxel(1, out, volume, [1, 0, 2, 0]);
  assertEqual(out.read()[0], 37);
  assertThrows(() => program.invert(1, volume, volume), "got an image3d_t");
}, options);

test("images in a command buffer", () => {
  const [a, b, c] = [0, 0, 0].map(() => gpu.image({ width: 2, height: 2, type: "unorm8" }));
  const out = gpu.buffer("uchar", 17).subarray(1);
  const step = gpu.record(() => {
    a.fill([0, 55, 200, 255]);
    program.invert([2, 2], b, a);
    out.copy(c.copy(b));
  });
  a.release();
  step.run(2);
  assertEqual([...out.read()].slice(12), [255, 200, 55, 0]);
  assertEqual(step.commands.map((command) => command.kind), ["fill", "launch", "copy", "copy"]);
  assertThrows(() => program.invert([2, 2], b, a), "released");
}, options);

test("a bad image is refused", () => {
  assertThrows(() => gpu.image({ width: 0, height: 1 }), "limits");
  assertThrows(() => gpu.image({ width: 1, height: 1, order: "rgbaa" }), `did you mean "rgba"`);
  assertThrows(() => gpu.image({ width: 2, height: 1, data: [1, 2, 3] }), "holds 8 values");
}, options);
