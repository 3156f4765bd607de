// Finds the distance from one node of a random graph to all others, a level in each pass.
// The device decides when the frontier is empty.
//
//   kiln run scripts/breadth-first.js [NODES]
import { assertEqual } from "kiln/test";
import { interpreted } from "./lib/example.js";

const nodes = Number(kiln.args[0] ?? (interpreted ? 64 : 20000)), DEGREE = 3;

const { advance } = gpu.compile(`
  // Gives each unseen neighbour of the frontier the next level, and puts it in the next frontier.
  kernel void advance(global int *distance, global int *next, global int *frontier, global int *found,
                      global const int *neighbours, int level) {
    int node = get_global_id(0);
    if (!frontier[node]) return;
    frontier[node] = 0;
    for (int edge = 0; edge < DEGREE; edge++) {
      int other = neighbours[node * DEGREE + edge];
      if (atomic_cmpxchg(distance + other, -1, level + 1) != -1) continue;
      next[other] = 1;
      atomic_inc(found);
    }
  }`, { defines: { DEGREE } });

// Edges lead only a little way, so that there are many levels.
let seed = 1;
const edges = Int32Array.from({ length: nodes * DEGREE }, (_, edge) => {
  seed = (seed * 48271) % 2147483647;
  return (Math.floor(edge / DEGREE) + seed % 200) % nodes;
});

const neighbours = gpu.from(edges), distance = gpu.buffer("int", nodes).fill(-1).write([0]);
const frontier = gpu.buffer("int", nodes).write([1]), next = gpu.buffer("int", nodes), found = gpu.from([1], "int");
const levels = gpu.while(found, (level) => {
  found.fill(0);
  advance(nodes, distance, next, frontier, found, neighbours, level);
  frontier.swap(next);
});

// The device works while the host does the same search.
const result = distance.readAsync();
const expected = new Int32Array(nodes).fill(-1), queue = [0];
expected[0] = 0;
for (const node of queue) {
  for (const other of edges.subarray(node * DEGREE, (node + 1) * DEGREE)) {
    if (expected[other] >= 0) continue;
    expected[other] = expected[node] + 1;
    queue.push(other);
  }
}
assertEqual(await result, expected);
console.log(`reached ${queue.length} of ${nodes} nodes in ${levels.read()[0]} levels`);
