// Bodies under their own gravity, kept in a buffer of structs. The settings are a struct passed by value.
//
//   kiln run scripts/nbody.js
import { assertClose } from "kiln/test";
import { interpreted, wallTime } from "./lib/example.js";

const [count, pairs] = interpreted ? [32, 2] : [1024, 25];
const [dt, softening] = [0.01, 0.05];

const { advance } = gpu.compile(`
  typedef struct { float3 position, velocity; float mass; } Body;
  typedef struct { int count; float dt, softening; } Settings;

  kernel void advance(global Body *next, global const Body *now, Settings settings) {
    Body body = now[get_global_id(0)];
    float3 pull = 0;
    for (int j = 0; j < settings.count; j++) {
      float3 to = now[j].position - body.position;
      float inverse = rsqrt(dot(to, to) + settings.softening);
      pull += now[j].mass * inverse * inverse * inverse * to;
    }
    body.velocity += settings.dt * pull;
    body.position += settings.dt * body.velocity;
    next[get_global_id(0)] = body;
  }`);

const Body = gpu.struct({ position: "float3", velocity: "float3", mass: "float" });
const Settings = gpu.struct({ count: "int", dt: "float", softening: "float" });
const settings = Settings({ count, dt, softening });

// A spinning disc, laid out like the seeds of a sunflower.
const start = Array.from({ length: count }, (_, i) => {
  const radius = Math.sqrt((i + 1) / count);
  const [x, y] = [radius * Math.cos(2.4 * i), radius * Math.sin(2.4 * i)];
  return { position: [x, y, 0.05 * Math.sin(i)], velocity: [-0.7 * y, 0.7 * x, 0], mass: (1 + (i % 3)) / (2 * count) };
});
const bodies = gpu.from(start, Body);
const spare = gpu.buffer(Body, count);

/**
 * The velocity of one body after the first step, worked out on the host.
 * @param {number} index
 * @returns {number[]}
 */
function firstVelocity(index) {
  const { position, velocity } = start[index];
  return start.reduce((sum, other) => {
    const to = other.position.map((value, axis) => value - position[axis]);
    const scale = (dt * other.mass) / (Math.hypot(...to) ** 2 + softening) ** 1.5;
    return sum.map((value, axis) => value + scale * to[axis]);
  }, velocity);
}

/**
 * The angular momentum about the disc's axis, which gravity leaves unchanged.
 * @param {StructFields[]} all
 * @returns {number}
 */
function spin(all) {
  return all.reduce((sum, { position: [x, y], velocity: [vx, vy], mass }) => sum + mass * (x * vy - y * vx), 0);
}

advance(count, spare, bodies, settings);
assertClose(spare.read()[7].velocity, firstVelocity(7), { atol: 1e-6 });

const twoSteps = gpu.record(() => {
  advance(count, spare, bodies, settings);
  advance(count, bodies, spare, settings);
});
const ms = wallTime(() => twoSteps.run(pairs));

const [before, after] = [spin(start), spin(bodies.read())];
assertClose(after, before, { rtol: 1e-4, message: "angular momentum" });
console.log(`${2 * pairs} steps of ${count} bodies (${Body.size} bytes each) in ${ms.toFixed(1)} ms`);
console.log(`angular momentum ${before.toFixed(6)} before, ${after.toFixed(6)} after`);
