// How far a search gets in a few seconds. search.py is the twin.
import { readText } from "kiln/io";
import { search } from "kiln/tune";
import { report } from "./peer.js";

const SECONDS = 4, n = gpu.info.type === "gpu" ? 4096 : 1024;
const args = [gpu.buffer("float", n * n), gpu.buffer("float", (n + 8) ** 2).fill(1), n], start = performance.now();
const { best, results } = search({
  // The date keeps every cache from knowing the program.
  source: `${readText("search.cl")}\nenum { run = ${Date.now() % 1e9} };`,
  language: gpu.info.backend === "cuda" ? "cuda" : "opencl",
  defines: { block_size_x: [8, 16, 32, 64, 128], block_size_y: [1, 2, 4, 8], tile_x: [1, 2, 4, 8], tile_y: [1, 2, 4, 8] },
  local: (d) => [d.block_size_x, d.block_size_y],
  global: (d) => [n / d.tile_x, n / d.tile_y],
  args,
  budget: SECONDS,
});
report("candidates tried, of 320", "Kiln", results.length / (performance.now() - start) * 1000, "candidates/s");
report(`the best found in ${SECONDS} s`, "Kiln", best.ms, "ms");
