// Timing and reporting for Kiln's side of a benchmark. peer.py is its twin.

/**
 * Times work and a wait for the device, after one run to warm up.
 * @param {() => unknown} work
 * @param {number} [repeats]
 * @returns {number}
 */
export function medianMs(work, repeats = 15) {
  const times = [];
  for (let run = 0; run <= repeats; run++) {
    const start = performance.now();
    work();
    gpu.sync();
    times.push(performance.now() - start);
  }
  return times.slice(1).sort((a, b) => a - b)[repeats >> 1];
}

/**
 * @param {string} name the case, spelt alike on every side
 * @param {string} who starts with "Kiln"
 * @param {number} value
 * @param {string} unit a rate ends in "/s"
 * @returns {void}
 */
export function report(name, who, value, unit) {
  console.log([name, who, value, unit].join("\t"));
}
