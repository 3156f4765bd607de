// Finds clusters of points by k-means, and checks them against the centres that the points were drawn around.
//
//   kiln run scripts/kmeans.js [POINTS]
import { arange, argmax, argmin, concat, expr, filter, max, mean, min, random, scatterAdd, std, sum, take } from "kiln/array";
import { interpreted } from "./lib/example.js";

const n = Number(kiln.args[0] ?? (interpreted ? 60 : 100000)), K = 5, DIMENSIONS = 4, SPREAD = 0.02, MOST_PASSES = 50;

const truth = random([K, DIMENSIONS], { seed: 1 }), noise = random([n, DIMENSIONS], { seed: 2, distribution: "normal" });
const points = expr`${take(truth, expr`${arange(n)} % ${K}`, { axis: 0 })} + ${SPREAD} * ${noise}`;

/**
 * Returns the squared distance from each row of a to each row of b.
 * @param {DeviceBuffer} a
 * @param {DeviceBuffer} b
 * @returns {DeviceBuffer}
 */
const distances = (a, b) => sum(expr`(${a.reshape([-1, 1, DIMENSIONS])} - ${b}) ** 2`, { axis: -1 });

// Each first guess is the point that is farthest from those before it.
let centres = take(points, [0], { axis: 0 });
while (centres.shape[0] < K) {
  const farthest = argmax(min(distances(points, centres), { axis: 1 }));
  centres = concat([centres, take(points, [farthest], { axis: 0 })]);
}

let labels, passes = 0, moved;
do {
  labels = argmin(distances(points, centres), { axis: 1 });
  const sums = scatterAdd(gpu.buffer("float", [K, DIMENSIONS]), labels, points, { axis: 0 });
  const counts = scatterAdd(gpu.buffer("float", [K, 1]), labels, 1, { axis: 0 });
  const next = expr`${counts} > 0 ? ${sums} / ${counts} : ${centres}`;
  moved = max(expr`abs(${next} - ${centres})`);
  centres = next;
} while (++passes < MOST_PASSES && moved > 0);

const error = Math.sqrt(Number(max(min(distances(truth, centres), { axis: 1 }))));
const cluster = filter(points, expr`${labels} == 0`), width = Number(mean(std(cluster, { axis: 0 })));
console.log(`${n} points in ${K} clusters on ${gpu.info.name}: ${passes} passes`);
console.log(`centres within ${error.toExponential(1)}; the first cluster has ${cluster.shape[0]} points, spread by ${width.toFixed(3)}`);
if (!(error < 6 * SPREAD / Math.sqrt(n / K) && Math.abs(width / SPREAD - 1) < 0.4)) throw new Error("the clusters are not those that were drawn");
