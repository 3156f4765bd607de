// Loading a cached program, and comparing arrays. data.py also runs this with the path of a .npy or .csv file.
import { loadCsv, loadNpy, readText, saveCsv } from "kiln/io";
import { assertClose, assertEqual } from "kiln/test";
import { medianMs, report } from "./peer.js";

/**
 * @param {string} path
 * @returns {void}
 */
function loadOnce(path) {
  gpu.from([0]).read();
  const start = performance.now();
  const buffer = loadNpy(path);
  gpu.sync();
  report("load a 1 GiB .npy", "Kiln", performance.now() - start, "ms");
  report("load a 1 GiB .npy, peak host memory", "Kiln", Number(readText("/proc/self/status").match(/VmHWM:\s*(\d+)/)?.[1]) / 1024, "MiB");
  assertEqual(buffer.subarray(-1), [1]);
}

/** @returns {void} */
function compare() {
  const expected = new Float32Array(10_000_000).fill(1);
  const actual = new Float32Array(expected.length).fill(1.000001);
  const onDevice = gpu.from(actual);
  report("compare 10M floats", "Kiln", medianMs(() => assertClose(actual, expected)), "ms");
  report("compare 10M floats, one side on the device", "Kiln", medianMs(() => assertClose(onDevice, expected)), "ms");
}

/**
 * @param {string} path
 * @param {string} name
 * @returns {void}
 */
function table(path, name) {
  report(`load ${name}`, "Kiln", medianMs(() => loadCsv(path).data.release(), 3), "ms");
  const { data } = loadCsv(path);
  assertEqual(data, loadNpy(`${path}.npy`));
  report(`save ${name}`, "Kiln", medianMs(() => saveCsv(`${path}.out`, data), 3), "ms");
}

if (kiln.args[0]?.endsWith(".csv")) {
  table(kiln.args[0], kiln.args[1]);
} else if (kiln.args[0]) {
  loadOnce(kiln.args[0]);
} else {
  report("load a cached program", "Kiln", medianMs(() => gpu.load("../matmul.cl", { defines: { TILE: 16 } }).tiled), "ms");
  compare();
}
