// Calls every function of the API with seeded bad values. Each call may throw; none may panic the host.
import * as array from "kiln/array";
import * as bench from "kiln/bench";
import * as io from "kiln/io";
import * as testing from "kiln/test";
import * as tune from "kiln/tune";

let state = Number(kiln.args[0]);
const random = (n) => (state = (Math.imul(state, 1103515245) + 12345) >>> 1, (state >>> 8) % n);
const pick = (items) => items[random(items.length)];

// The kernel touches no memory, so that only the host is under test.
const { idle } = gpu.compile(`
  typedef struct { int a; float2 b; } Pair;
  kernel void idle(global float *data, int n, float2 v, Pair pair, local float *tile) {}`);
const Pair = gpu.struct({ a: "int", b: "float2" });
const floats = () => gpu.buffer("float", [2, 4]);
const goodArguments = () => [{ global: 4, local: 4 }, floats(), 1, [1, 2], Pair({ a: 1, b: [2, 3] }), gpu.local("float", 4)];
const recorded = () => gpu.record(() => idle(...goodArguments()));
const image = () => gpu.image({ width: 2, height: 1 });
const released = (object) => (object.release(), object);
const detached = (view) => (view.buffer.transfer(), view);
const throwing = () => { throw new Error("getter"); };
const endless = () => endless();
const withGetter = (object, key, get) => Object.defineProperty(object, key, { get, enumerable: true });

let inUse = [];
const releaseAll = () => (inUse.forEach((value) => value?.release?.call?.(value)), 1);
const optionNames = ["global", "local", "offset", "args", "mode", "width", "height", "depth", "type", "data", "defines", "include", "out", "seed", "bins", "device", "n", "a"];

const makers = [
  ...[undefined, null, true, -1, 0, 1, 3, 0.5, NaN, -Infinity, 2 ** 53, 1e300, -(2n ** 70n), 2n, Symbol("s")].map((value) => () => value),
  ...["", "float", "int4", "float[2]", "driver", "loop", "\0", "\ud800", "__proto__"].map((value) => () => value),
  () => [], () => [[]], () => [2, 2], () => Array.from({ length: 3 }), () => Object.assign([], { length: 2 ** 32 - 1 }),
  () => ({}), () => Object.create(null), () => ({ length: 2 ** 40 }), () => new Error("e"), () => Promise.resolve(),
  () => new Float32Array(8), () => new BigInt64Array(1), () => new ArrayBuffer(32), () => new DataView(new ArrayBuffer(32)),
  () => detached(new Float32Array(8)), () => detached(new Float32Array(8)).buffer, () => detached(new DataView(new ArrayBuffer(8))),
  () => Object.setPrototypeOf(new Float32Array(8), null), () => withGetter(new Float32Array(8), "length", () => 1e9),
  () => ({ [Symbol.toStringTag]: "DataView" }),
  () => { const cycle = []; cycle.push(cycle); return cycle; },
  () => { const { proxy, revoke } = Proxy.revocable({}, {}); revoke(); return { proxy }; },
  () => new Proxy([1, 2], { get: throwing }), () => new Proxy(floats(), {}), () => Object.create(floats()), () => Object.create(Object.getPrototypeOf(idle)),
  () => withGetter([1, 2], 1, pick([throwing, releaseAll])), () => withGetter({}, pick(optionNames), pick([throwing, releaseAll])),
  () => ({ [pick(optionNames)]: hostile() }), () => [hostile(), hostile()],
  () => throwing, () => releaseAll, () => () => {}, () => async () => {},
  () => gpu, () => idle, () => Pair, floats, floats, () => floats().subarray(3), () => gpu.buffer("int", 0), () => gpu.buffer(Pair, 2), image, recorded,
  () => released(floats()), () => released(image()), () => released(recorded()), () => gpu.sampler(), () => gpu.local("int", 2 ** 40),
];
const hostile = () => pick(makers)();

// Each subject comes with arguments that are right for some of its functions, to get past the first checks.
const subjects = [
  () => [gpu, pick([["float", 4], [[1, 2], "float", [2]], [() => {}, { mode: "loop" }], [{ width: 1, height: 1 }], [{ a: "int" }]])],
  () => [floats(), pick([[[1, 2], 1], [floats()], [1, 3], [new Float32Array(8)]])],
  () => [pick([image, recorded, () => recorded().commands[0]])(), [{ args: { n: hostile() }, global: 2 }]],
  () => [{ launch: idle, suggest: idle.suggestLocalSize.bind(idle) }, goodArguments()],
  () => [pick([idle, Pair]), [{ a: 1, b: [1, 2] }]],
  () => [pick([array, io, testing, bench, tune]), pick([[floats(), floats(), { out: floats() }], ["file.npy", floats()]])],
  () => [{ open: kiln.open, log: console.log, value: Pair }, [floats()]],
];

function functionsOf(subject) {
  const prototype = Object.getPrototypeOf(subject);
  const names = [...Object.keys(subject), ...(prototype ? Object.keys(prototype) : [])];
  // Both build a program for each call, and tests of their own give them bad source.
  return names.filter((name) => typeof subject[name] === "function" && name !== "compile" && name !== "load");
}

let thrown = 0;
const calls = Number(kiln.args[1]);
for (let i = 0; i < calls; i++) {
  const [subject, args] = pick(subjects)();
  const method = subject[pick(functionsOf(subject))];
  for (let changes = random(3); changes > 0; changes--) args[random(args.length + 1)] = hostile();
  inUse = [subject, ...args];
  try {
    Reflect.apply(method, random(20) ? subject : hostile(), args.map((arg) => (Object.hasOwn(Object(arg), "proxy") ? arg.proxy : arg)));
  } catch {
    thrown++;
  }
}
if (thrown < calls / 4 || thrown === calls) throw new Error(`${thrown} of ${calls} calls threw, so the values miss their mark`);
if (floats().fill(2).read()[7] !== 2) throw new Error("the device is no longer usable");
globalThis.recurse = () => gpu.record(() => idle(withGetter([1], 0, endless), ...goodArguments().slice(1)));
