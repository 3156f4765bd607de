// Command buffers: independent chains, updates, the cost of recording, and large kernels.
// What is replayed runs as written, unless its case says otherwise.
import { medianMs, report } from "./peer.js";

const ITEMS = 1024, REPEATS = 31;
const kernels = gpu.load("graphs.cl"), { saxpy } = kernels;
const x = gpu.buffer("float", ITEMS).fill(1);

/**
 * Records 1,000 launches that take turns on `chains` buffers.
 * @param {number} chains
 * @param {string} name
 * @returns {void}
 */
function measureChains(chains, name) {
  const launches = 1000, ys = Array.from({ length: chains }, () => gpu.buffer("float", ITEMS));
  using recorded = gpu.record(() => {
    for (let i = 0; i < launches; i++) saxpy(ITEMS, ys[i % chains], x, 2);
  }, { optimize: false });
  report(name, "Kiln", medianMs(() => recorded.run(), REPEATS) * 1000 / launches, "µs a launch");
  if (ys.some((y) => y.read()[0] !== 2 * launches / chains * (REPEATS + 1))) throw new Error(`${name}: wrong result`);
}

/**
 * @param {boolean} optimize
 * @returns {void}
 */
function measureUpdates(optimize) {
  const commands = 100, replays = 100, y = gpu.buffer("float", ITEMS);
  using recorded = gpu.record(() => {
    for (let i = 0; i < commands; i++) saxpy(ITEMS, y, x, 0);
  }, { optimize });
  if (optimize) recorded.optimize();
  const changing = recorded.commands[commands / 2];
  if (changing.kind !== "launch") throw new Error("expected a launch");
  const ms = medianMs(() => {
    for (let a = 1; a <= replays; a++) {
      changing.update({ args: { a } });
      recorded.run();
    }
  }, REPEATS);
  report(`update and replay 100 commands${optimize ? ", optimised" : ""}`, "Kiln", ms * 1000 / replays, "µs");
  if (y.read()[0] !== replays * (replays + 1) / 2 * (REPEATS + 1)) throw new Error("updates: wrong result");
}

/**
 * @param {number} commands
 * @returns {void}
 */
function measureRecording(commands) {
  const y = gpu.buffer("float", ITEMS);
  const ms = medianMs(() => gpu.record(() => {
    for (let i = 0; i < commands; i++) saxpy(ITEMS, y, x, i);
  }).release(), 3);
  report(`record, prepare and release ${commands} commands`, "Kiln", ms, "ms");
}

/** @returns {void} */
function measureLargeKernels() {
  const [side, launches] = gpu.info.type === "gpu" ? [4096, 10] : [512, 2];
  const input = gpu.buffer("float", side * side).fill(0.5), out = gpu.buffer("float", side * side);
  const tile = gpu.local("float", 256), range = { global: [side, side], local: [16, 16] };
  const extras = { stencil: [], filter: [gpu.buffer("float", 64).fill(1)], matmul: [tile, tile], waves: [] };
  for (const [name, extra] of Object.entries(extras)) {
    using recorded = gpu.record(() => kernels[name](range, out, input, side, ...extra), { optimize: false });
    const ms = medianMs(() => {
      for (let i = 0; i < launches; i++) recorded.run();
    }, 5);
    report(`large kernel: ${name}`, "Kiln", ms * 1000 / launches, "µs");
  }
}

measureChains(1, "one chain");
measureChains(8, "8 chains");
measureUpdates(false);
measureUpdates(true);
measureLargeKernels();
measureRecording(10_000);
measureRecording(100_000);
