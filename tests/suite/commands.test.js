import { assert, assertEqual, assertThrows, test } from "kiln/test";

const { bump, saxpy } = gpu.compile(`
  kernel void bump(global int *data, int by) { data[get_global_id(0)] += by; }
  kernel void saxpy(global float *y, global const float *x, float a) { size_t i = get_global_id(0); y[i] += a * x[i]; }`);
const values = (buffer) => [...buffer.read()];

test("recording runs nothing, and replay runs it all", () => {
  const x = gpu.buffer("float", 64).fill(1), y = gpu.buffer("float", 64);
  const step = gpu.record(() => saxpy(64, y, x, 2));
  assertEqual(y.read()[0], 0);
  step.run(1000);
  step.run();
  step.run(0);
  assertEqual(values(y), Array(64).fill(2002));
  const { kind, kernel, global, split } = step.commands[0];
  assertEqual({ kind, kernel, global, split }, { kind: "launch", kernel: "saxpy", global: [64], split: false });
  assert(gpu.info.replayModes.includes(step.mode));
});

test("each command keeps its own arguments", () => {
  const [a, b, c] = [0, 0, 0].map(() => gpu.buffer("int", 4));
  const step = gpu.record(() => {
    bump(4, a, 1);
    bump(4, b, 20);
  });
  bump(4, c, 300);
  step.run(2);
  assertEqual([a, b, c].map((buffer) => buffer.read()[3]), [2, 40, 300]);
});

test("copies, fills and a snapshot of each write are recorded", () => {
  const a = gpu.buffer("int", 4), b = gpu.buffer("int", 4), data = new Int32Array([5, 6]);
  const step = gpu.record(() => {
    a.fill(1).write(data, 1);
    data.fill(0);
    b.copy(a);
  });
  step.run();
  assertEqual([values(b), step.commands.map((command) => command.kind)], [[1, 5, 6, 1], ["fill", "write", "copy"]]);
  assertThrows(() => step.commands[0].update({}), "only a launch");
});

test("a buffer made while recording is set up once", () => {
  let made;
  const step = gpu.record(() => bump(4, (made = gpu.from([1, 2, 3, 4], "int")), 1));
  step.run(3);
  assertEqual([values(made), step.commands.length], [[4, 5, 6, 7], 1]);
});

test("run inside record includes the commands as they were", () => {
  const data = gpu.buffer("int", 4);
  const inner = gpu.record(() => bump(4, data, 1));
  const outer = gpu.record(() => inner.run(3));
  inner.commands[0].update({ args: { by: 100 } });
  inner.release();
  outer.run(2);
  assertEqual([data.read()[0], outer.commands.length], [6, 3]);
  assertEqual(gpu.record(() => outer.run(1e9)).commands.map((command) => command.kind), ["repeat"]);
  assertThrows(() => inner.run(), "released");
});

test("a released buffer still replays and updates, but has no new use", () => {
  const source = gpu.buffer("float", 64).fill(3), y = gpu.buffer("float", 64);
  const step = gpu.record(() => saxpy(64, y, source, 1));
  source.release();
  gpu.buffer("float", 64).fill(-1);
  gpu.memory();
  step.run();
  step.commands[0].update({ args: { a: 10 } });
  step.run();
  assertEqual(y.read()[0], 33);
  assertThrows(() => saxpy(64, y, source, 1), "released");
});

test("waiting, nesting or throwing while recording leaves the device usable", () => {
  const data = gpu.buffer("int", 4);
  const mistakes = [
    [() => data.read(), "while recording"], [() => gpu.sync(), "while recording"], [() => gpu.time(() => {}), "while recording"],
    [() => gpu.record(() => {}), "nested"], [() => { throw new Error("mine"); }, "mine"],
  ];
  for (const [mistake, message] of mistakes) assertThrows(() => gpu.record(() => (bump(4, data, 100), mistake())), message);
  assertThrows(() => gpu.record(async () => bump(4, data, 100)), "async");
  bump(4, data, 1);
  assertEqual(data.read()[0], 1);
});

test("an update affects only later replays", () => {
  const a = gpu.buffer("int", 4), b = gpu.buffer("int", 4);
  const step = gpu.record(() => bump(4, a, 1));
  step.run(3000);
  step.commands[0].update({ args: { by: 10000 } });
  step.run();
  step.commands[0].update({ args: { data: b } });
  step.run();
  assertEqual([a.read()[0], b.read()[0]], [13000, 10000]);
});

test("a new global size gets a new local size, unless that was explicit", () => {
  const data = gpu.buffer("int", 64);
  const step = gpu.record(() => bump(64, data, 1));
  const [command] = step.commands;
  command.update({ global: 7 });
  assertEqual([command.global, command.local], [[7], bump.suggestLocalSize(7, data, 1).local]);
  step.run();
  command.update({ global: 8, local: 4 });
  command.update({ global: 4, offset: 60 });
  assertEqual([command.local, command.localSource], [[4], "explicit"]);
  step.run();
  assertEqual(values(data).flatMap((value, i) => (value ? [i] : [])), [0, 1, 2, 3, 4, 5, 6, 60, 61, 62, 63]);
  command.update({ local: null });
  assert(command.localSource !== "explicit");
});

test("a bad update changes nothing", () => {
  const data = gpu.buffer("int", 8);
  const step = gpu.record(() => bump(8, data, 1));
  const [command] = step.commands;
  assertThrows(() => command.update({ args: { by: 5 }, local: 3 }), "does not divide");
  assertThrows(() => command.update({ global: 4, args: { by: 0.5 } }), "whole number");
  assertThrows(() => command.update({ args: { bye: 5 } }), `did you mean "by"`);
  step.run();
  assertEqual(values(data), Array(8).fill(1));
});

test("a mode that is asked for is used, or is an error", () => {
  const data = gpu.buffer("int", 4);
  for (const mode of ["loop", "native", "graph"]) {
    const record = () => gpu.record(() => bump(4, data, 1), { mode });
    if (gpu.info.replayModes.includes(mode)) assertEqual(record().mode, mode);
    else assertThrows(record, "has no replay mode");
  }
  assertThrows(() => gpu.record(() => {}, { mode: "lop" }), `did you mean "loop"`);
});

test("printing shows the frozen sizes, and the graph the hazards", () => {
  const a = gpu.buffer("int", 8), b = gpu.buffer("int", 8);
  const step = gpu.record(() => {
    bump({ global: 8, local: 4 }, a, 1);
    bump(8, b, 1);
    b.copy(a);
  });
  assert(new RegExp(`mode ${step.mode}[^]*bump +8 +4 \\(explicit\\)[^]*copy 32 bytes`).test(String(step)));
  assertEqual(step.toDot().match(/n\d -> n\d/g), ["n0 -> n2", "n1 -> n2"]);
});

test("time runs the work in order, and leaves script time out", () => {
  const data = gpu.buffer("int", 4);
  const step = gpu.record(() => bump(4, data, 1));
  const elapsed = gpu.time(() => {
    step.run(5);
    assertEqual(data.read()[0], 5);
    gpu.time(() => bump(4, data, 10));
    data.write([0], 1);
  });
  assert(elapsed > 0);
  assertThrows(() => gpu.time(() => { bump(4, data, 100); throw new Error("mine"); }), "mine");
  assertEqual(values(data), [115, 100, 115, 115]);
  assertEqual(gpu.time(() => {}), 0);
});

test("what would silently be ignored is refused", () => {
  const data = gpu.buffer("int", 4);
  function* steps() { yield bump(4, data, 1); }
  for (const method of ["record", "time"]) {
    assertThrows(() => gpu[method](steps), "generator");
    assertThrows(() => gpu[method](() => steps()), "generator");
  }
  const [command] = gpu.record(() => bump(4, data, 1)).commands;
  assertThrows(() => command.update({ args: new Map([["by", 2]]) }), "instance of Map");
  assertThrows(() => gpu.compile("kernel void k() {}", { defines: new Map([["N", 1]]) }), "instance of Map");
  assertThrows(() => gpu.record(() => {}, async () => {}), "not a function");
});
