// Writes and reads of an ordinary typed array, and the read of one number.
import { medianMs, report } from "./peer.js";

for (const mebibytes of [256, 16, 1]) {
  const length = mebibytes << 18, data = new Float32Array(length).fill(1), into = new Float32Array(length);
  using buffer = gpu.buffer("float", length);
  const gigabytes = data.byteLength / 1e9;
  report(`write ${mebibytes} MiB`, "Kiln", gigabytes / medianMs(() => buffer.write(data)) * 1000, "GB/s");
  report(`read ${mebibytes} MiB`, "Kiln", gigabytes / medianMs(() => buffer.read(into)) * 1000, "GB/s");
  if (into[length - 1] !== 1) throw new Error("the data did not come back");
}

const READS = 1000;
const one = gpu.buffer("float", 1), number = new Float32Array(1);
const ms = medianMs(() => {
  for (let i = 0; i < READS; i++) one.read(number);
});
report("read 4 bytes", "Kiln", ms * 1000 / READS, "µs");
