// What it costs to launch a kernel that does next to nothing. Each call makes `launches` of them.
import { bench, skip } from "kiln/bench";
import { assertClose } from "kiln/test";

const { increment, local_size } = gpu.compile(`
  kernel void increment(global uint *counts) { counts[get_global_id(0)] += 1; }

  kernel void local_size(global uint *sizes) { sizes[get_global_id(0)] = get_local_size(0); }`);

/** @typedef {"immediate" | ReplayMode} Mode */

/** @type {Mode[]} */
const modes = ["immediate", ...gpu.info.replayModes.toReversed()];
const axes = { items: [1024], launches: [100] };

/**
 * Returns a function that makes the launches, one by one or as a replay.
 * @param {Mode} mode
 * @param {number} launches
 * @param {LaunchRange} range
 * @param {DeviceBuffer} counts
 * @returns {() => void}
 */
function submitter(mode, launches, range, counts) {
  const launchAll = () => {
    for (let i = 0; i < launches; i++) increment(range, counts);
  };
  if (mode === "immediate") return launchAll;
  const recorded = gpu.record(launchAll, { mode, optimize: false });
  return () => recorded.run();
}

/**
 * Returns the local size that the driver gives a launch that has none.
 * @param {number} items
 * @returns {number}
 */
function driversSize(items) {
  const sizes = gpu.buffer("uint", items);
  local_size({ global: items, local: "driver" }, sizes);
  return sizes.read()[0];
}

/**
 * Makes a variant of each name, which calls the state's submitter of that name.
 * @param {string[]} names
 * @returns {Record<string, (state: {submit: Record<string, () => void>}) => void>}
 */
function variants(names) {
  return Object.fromEntries(names.map((name) => [name, ({ submit }) => submit[name]()]));
}

bench("replay", variants(modes), {
  axes,
  setup({ items, launches }) {
    const counts = gpu.buffer("uint", items);
    return { counts, submit: Object.fromEntries(modes.map((mode) => [mode, submitter(mode, launches, items, counts)])) };
  },
  verify: ({ counts }, { launches }) => assertClose(counts, launches, { rtol: 0 }),
});

// "frozen" passes the very size that the driver would choose, so its ratio is the gain from freezing
// alone. "kiln" freezes Kiln's choice, and adds whatever a different size gains.
// The CUDA back end sends only "driver" through OpenCL, so there the ratios include the change of route.
const changesRoute = gpu.info.backend === "cuda";
if (changesRoute) console.error("For the gain from freezing alone on this GPU, add --device opencl:gpu.");

bench(changesRoute ? "freezing and CUDA" : "freezing", variants(["driver", "frozen", "kiln"]), {
  axes: { mode: modes, ...axes },
  minTime: 0.5,
  maxTime: 1,
  setup({ mode, items, launches }) {
    const counts = gpu.buffer("uint", items);
    /** @type {(local: number | "driver" | null) => () => void} */
    const withLocal = (local) => submitter(mode, launches, { global: items, local }, counts);
    let driver;
    try {
      driver = withLocal("driver");
    } catch (error) {
      if (!String(error).includes("cannot be replayed in mode")) throw error;
      driver = () => skip(`mode ${mode} needs a local size`);
    }
    return { counts, submit: { driver, frozen: withLocal(driversSize(items)), kiln: withLocal(null) } };
  },
  verify: ({ counts }, { launches }) => assertClose(counts, launches, { rtol: 0 }),
});
