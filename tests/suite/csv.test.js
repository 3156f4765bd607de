import { loadCsv, readText, saveCsv } from "kiln/io";
import { assertEqual, assertThrows, test } from "kiln/test";
import { scratchPath, scratchText } from "./scratch.js";

function saved(data, options) {
  saveCsv(scratchPath("saved.csv"), data, options);
  return readText(scratchPath("saved.csv"));
}

test("a table loads as rows and columns of doubles", () => {
  const { names, data } = loadCsv(scratchText("run.csv", "Run 7\n\ntime;volts\n0,5;1\n1,5;-2\n2,5;3\n"));
  assertEqual([names, data.type, data.shape, [...data.read()]], [["time", "volts"], "double", [3, 2], [0.5, 1, 1.5, -2, 2.5, 3]]);
  assertEqual(loadCsv(scratchText("bare.csv", "1,2\n")).names, []);
  assertEqual(loadCsv(scratchText("names.csv", "a,b\n")).data.shape, [0, 2]);
});

test("only picks columns by name or index, and leaves text out", () => {
  const path = scratchText("people.csv", "who,age,height\nAnn,31,\nBo,4,101\nall,35,101\n");
  assertThrows(() => loadCsv(path), /people\.csv: line 2, column 1 \("who"\).*only: \["age", "height"\]/);
  const { names, data } = loadCsv(path, { only: ["height", 1], type: "short", missing: -1, rows: 2 });
  assertEqual([names, data.type, [...data.read()]], [["height", "age"], "short", [-1, 31, 101, 4]]);
});

test("empty rows and large whole numbers are not lost unasked", () => {
  const path = scratchText("times.csv", "ns\n9007199254740993\n\n1\n");
  assertThrows(() => loadCsv(path, { emptyRows: "skip" }), /would round/);
  assertThrows(() => loadCsv(path, { type: "double" }), /line 3.*emptyRows/);
  assertEqual([...loadCsv(path, { type: "double", emptyRows: "keep", missing: 0 }).data.read()], [2 ** 53, 0, 1]);
});

test("options are checked", () => {
  const path = scratchText("small.csv", "a,b\n1,2\n");
  for (const [options, message] of [
    [{ type: "float2" }, /scalar type/], [{ only: [] }, /at least one/], [{ only: [-1] }, /index from 0/], [{ separator: "." }, /one sign/],
    [{ decimal: ";" }, /"\." or ","/], [{ headerLine: 0 }, /from 1/], [{ comment: "-" }, /no row/], [{ type: "int", missing: 0.5 }, /whole/],
  ]) assertThrows(() => loadCsv(path, options), message);
});

test("views, vectors, structs and typed arrays save as their values", () => {
  const grid = gpu.from([[1, 2, 3], [4, 5, 6.5]], "float");
  assertEqual(saved(grid.permute(1, 0), { names: ["=a", "b"] }), "'=a,b\n1,4\n2,5\n3,6.5\n");
  assertEqual(saved(grid.slice(null, -1), { decimal: "," }), "3\n6,5\n");
  assertEqual(saved(gpu.from([[1, 2, 3], [4, 5, 6]], "int3"), { separator: "\t" }), "1\t2\t3\n4\t5\t6\n");
  assertEqual(saved(new Float32Array([0.1, 1e20, NaN])), "0.1\n1e+20\nnan\n");
  const Body = gpu.struct({ id: "char", at: "float2", tags: "long[2]" });
  assertEqual(saved(gpu.from([{ id: 1, at: [2, 3], tags: [4, 5] }], Body)), "id,at.x,at.y,tags[0],tags[1]\n1,2,3,4,5\n");
});

test("a table of many pieces comes back the same, also inside a recording", () => {
  const data = gpu.from(Float64Array.from({ length: 90_000 }, (_, i) => Math.sin(i))).reshape(-1, 3);
  saveCsv(scratchPath("long.csv"), data);
  let loaded;
  gpu.record(() => void (loaded = loadCsv(scratchPath("long.csv")).data));
  assertEqual(loaded.read(), data.read());
});

test("a refused save keeps the old file", () => {
  const path = scratchText("kept.csv", "old");
  assertThrows(() => saveCsv(path, gpu.buffer("int", [2, 2]), { names: ["a"] }), /1 names, but the data has 2 columns/);
  assertThrows(() => saveCsv(path, gpu.buffer("int", [2, 2, 2])), /3 axes/);
  assertEqual(readText(path), "old");
});
