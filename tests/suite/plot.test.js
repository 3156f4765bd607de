import { loadImage, readBytes, readText, saveImage, writeText } from "kiln/io";
import { animation, heatmap, plot, scatter } from "kiln/plot";
import { assert, assertEqual, assertThrows, test } from "kiln/test";
import { scratchPath } from "./scratch.js";

const path = scratchPath("plots/a.svg");
const drawn = (draw, ...args) => {
  draw(path, ...args);
  return readText(path);
};
const count = (text, part) => text.split(part).length - 1;
const framesIn = (file) => count(String.fromCharCode(...readBytes(file)), "fcTL");
const rows = [[1, 20, 300], [2, 10, 100], [4, 30, 200], [8, 40, 400]];

test("buffers, views, typed arrays and arrays plot alike", () => {
  const y = [20, 10, 30, 40], expected = drawn(plot, { y });
  const matrix = gpu.from(rows);
  for (const same of [
    new Float32Array(y), new Int16Array([0, ...y]).subarray(1), y.map(BigInt), gpu.from(y, "ulong"), gpu.from(y, "half"),
    matrix.slice(null, 1), matrix.slice(null, [1, 2]), matrix.permute(1, 0).slice([1, 2]),
  ]) assertEqual(drawn(plot, { y: same }), expected);
  assertEqual(drawn(plot, { y: [1, null, 2] }), drawn(plot, { y: [1, NaN, 2] }));
});

test("a matrix has a series in each column", () => {
  const [a, b, c] = [0, 1, 2].map((column) => rows.map((row) => row[column]));
  const expected = drawn(plot, { x: a, y: { a, b, c } });
  assertEqual(drawn(plot, { x: a, y: gpu.from(rows, "int"), names: ["a", "b", "c"] }), expected);
  assertEqual(drawn(plot, { y: { a: { x: a, y: a }, b: { x: a, y: b }, c: { x: a, y: c } } }), expected);
  assert(expected.includes(">b</text>"));
});

test("styles, colours, labels and log scales", () => {
  const y = [1e-9, 1e-3, 1e6];
  assertEqual(count(drawn(scatter, { y }), "<circle"), 3);
  const svg = drawn(plot, { x: y, y, style: "both", color: "#AB12cd", title: "a < b & é", xlabel: "x", ylabel: "y", log: true });
  assertEqual([count(svg, "<circle"), count(svg, "<polyline"), count(svg, "#ab12cd"), count(svg, ">10⁻⁶<")], [3, 1, 2, 1]);
  assert(svg.includes(">a &lt; b &amp; é<"));
  assertEqual(["x", "xy", false].map((log) => count(drawn(plot, { x: y, y, log }), ">10⁰<")), [1, 2, 0]);
  assert(drawn(plot, { y: [] }).includes("no points"));
});

test("a PNG has the size that was asked for", () => {
  const file = scratchPath("plot.png");
  plot(file, { y: [1, 2] });
  assertEqual(loadImage(file).shape, [600, 960]);
  heatmap(file, gpu.from(rows), { width: 320, height: 200 });
  assertEqual(loadImage(file).shape, [200, 320]);
  saveImage(file, gpu.from([[1, 2]], "uchar"), { scale: 2 });
  assertEqual(loadImage(file, { type: "uchar" }), [[1, 1, 2, 2], [1, 1, 2, 2]]);
});

test("heat maps take views, and have a colour bar", () => {
  const turned = rows[0].map((_, column) => rows.map((row) => row[column]));
  const options = { range: [0, 5000], label: "K", scale: 60 }, svg = drawn(heatmap, turned, options);
  assertEqual(drawn(heatmap, gpu.from(rows).permute(1, 0), options), svg);
  assert(svg.includes(">4000<") && svg.includes(">K<") && svg.includes('width="240" height="180"'));
});

test("bad input is named, and leaves the file as it was", () => {
  writeText(path, "old");
  const y = [1, 2];
  for (const [options, message] of [
    [{}, /y must be a buffer, a typed array or an array, not undefined/],
    [{ x: [1], y: { speed: y } }, /x has 1 values, but "speed" has 2/],
    [{ y: [1, "2"] }, /item 1 is the string "2"/],
    [{ y: [new Float32Array(2)] }, /several series by name/],
    [{ y: [[1, 2], [3]] }, /each row of y/],
    [{ y: gpu.buffer("float2", 2) }, /holds float2/],
    [{ y: gpu.buffer("float", [2, 2000]) }, /permute/],
    [{ x: rows, y }, /must be a vector/],
    [{ y, titel: "" }, /title/],
    [{ y, log: "z" }, /log must be/],
    [{ y, log: true, yrange: [0, 1] }, /yrange must be above zero/],
    [{ y, xrange: [1, 1] }, /the lower first/],
    [{ y, width: 1e6 }, /8192/],
    [{ y, color: "red" }, /#2f7ed8/],
    [{ y: rows, names: ["a"] }, /1 names for 3 columns/],
  ]) assertThrows(() => plot(path, options), message);
  assertThrows(() => heatmap(path, y), /\[rows, columns\]/);
  assertThrows(() => heatmap(path, [[]]), /at least one value/);
  assertThrows(() => heatmap(path, rows, { scale: 1e4 }), /at most 2048/);
  assertThrows(() => heatmap(path, rows, { colormap: "jet" }), /colormap/);
  assertThrows(() => plot(scratchPath("a.pdf"), { y }), /\.png or \.svg/);
  assertEqual(readText(path), "old");
});

test("an animation is complete after each frame, closed or not", () => {
  const file = scratchPath("movies/a.png"), field = gpu.from(rows), movie = animation(file, { fps: 10, scale: 2 });
  for (const frames of [1, 2, 3]) assertEqual([movie.add(field).frames, framesIn(file)], [frames, frames]);
  assertThrows(() => movie.add(field.permute(1, 0)), /8x6 pixels, but the first was 6x8/);
  assertThrows(() => movie.add(gpu.buffer("uchar4", [4, 3])), /same kind of picture/);
  saveImage(scratchPath("still.png"), field, { scale: 2 });
  assertEqual(loadImage(file), loadImage(scratchPath("still.png")));
  movie.close();
  movie.close();
  assertThrows(() => movie.add(field), /closed/);
  assertEqual(framesIn(file), 3);
});

test("using closes an animation, and charts can be its frames", () => {
  let kept;
  assertThrows(() => {
    using movie = animation(scratchPath("charts.png"));
    kept = movie.addHeatmap(rows, { scale: 50 }).addHeatmap([[1e-9, NaN]], { scale: 50, title: "more words" });
    throw new Error("diverged");
  }, /diverged/);
  assertThrows(() => kept.addPlot({ y: [1] }), /closed/);
  assertEqual(framesIn(kept.path), 2);
});

test("an animation without frames leaves the old file", () => {
  const file = scratchPath("kept.gif");
  writeText(file, "old");
  assertThrows(() => animation(file).close(), /no frame/);
  assertThrows(() => animation(file, { fps: 60 }), /50 for GIF/);
  assertThrows(() => animation(file, { range: [1, 0] }), /the lower first/);
  assertThrows(() => animation(scratchPath("a.mp4")), /\.gif/);
  assertEqual(readText(file), "old");
});
