import { assertEqual, assertThrows, test } from "kiln/test";

const Body = gpu.struct({ position: "float3", mass: "float" });
const Scene = gpu.struct({ flag: "char", bodies: [Body, 2], id: "ulong", grid: "short[2][3]" });
const { weigh, digest, tagged, squeezed } = gpu.compile(`
  typedef struct { float3 position; float mass; } Body;
  typedef struct { char flag; Body bodies[2]; ulong id; short grid[2][3]; } Scene;
  struct Pair { int count; float weight; };
  typedef struct __attribute__((packed)) { char c; int n; } Packed;
  kernel void weigh(global Body *bodies, Body extra) { bodies[get_global_id(0)].mass += extra.mass * extra.position.z; }
  kernel void digest(global Scene *out, Scene in) { *out = in; out->id += in.grid[1][2] + in.bodies[1].mass; }
  kernel void tagged(global struct Pair *pair) { pair->weight = pair->count; }
  kernel void squeezed(global Packed *items) { items[1].n = items[0].n + items[1].c; }`);
const body = (mass) => ({ position: [1, 2, 3], mass });

test("a float3 and a float take 32 bytes, aligned to 16", () => {
  assertEqual([Body.size, Body.alignment, Body.fields.map((field) => field.offset)], [32, 16, [0, 16]]);
});

test("structs in buffers and by value", () => {
  const bodies = gpu.from([body(1), Body(body(2))], Body);
  weigh(2, bodies, Body(body(10)));
  assertEqual(bodies.read(), [body(31), body(32)]);
  assertEqual(bodies.type === Body, true);
});

test("nested structs and arrays", () => {
  const scene = { flag: -1, bodies: [body(1), body(2)], id: 5n, grid: [[1, 2, 3], [4, 5, 6]] };
  const out = gpu.buffer(Scene, 1);
  digest(1, out, Scene(scene));
  assertEqual(out.read(), [{ ...scene, id: 13n }]);
  assertEqual(gpu.buffer(Scene, 7).fill(scene).read(), Array(7).fill(scene));
});

test("a packed struct", () => {
  const items = gpu.from([{ c: 1, n: 40 }, { c: 2, n: 0 }], gpu.struct({ c: "char", n: "int" }, { packed: true }));
  squeezed(1, items);
  assertEqual(items.read()[1], { c: 2, n: 42 });
});

test("another size is an error with both sizes", () => {
  const Wrong = gpu.struct({ position: "float[3]", mass: "float" });
  assertThrows(() => weigh(1, gpu.buffer(Wrong, 1), Body(body(1))), /Body takes 32 bytes, but .* takes 16/);
  assertThrows(() => weigh(1, gpu.buffer(Body, 1), Wrong(body(1))), /Body takes 32 bytes, but .* takes 16/);
  assertThrows(() => weigh(1, gpu.buffer("float", 8), Body(body(1))), 'gpu.struct(weigh, "bodies")');
});

test("fields of the same name must have the same place and type", () => {
  assertThrows(() => tagged(1, gpu.buffer(gpu.struct({ weight: "float", count: "int" }), 1)), /field weight takes 4 bytes at offset 4/);
  assertThrows(() => tagged(1, gpu.buffer(gpu.struct({ count: "float", weight: "float" }), 1)), /field count is int/);
  for (const other of ["w", "mass"]) { // one that the source lacks, and one of another struct
    assertThrows(() => tagged(1, gpu.buffer(gpu.struct({ count: "float", [other]: "float" }), 1)), /field count is int/);
  }
  const renamed = gpu.from([{ n: 3, w: 0 }], gpu.struct({ n: "int", w: "float" }));
  tagged(1, renamed);
  assertEqual(renamed.read(), [{ n: 3, w: 3 }]);
});

test("a value needs every field and no other", () => {
  assertThrows(() => Body({ position: [1, 2, 3] }), "field mass");
  assertThrows(() => Body({ ...body(1), mas: 1 }), `did you mean "mass"`);
  assertThrows(() => weigh(1, gpu.buffer(Body, 1), body(1)), "gpu.struct()");
  assertThrows(() => (Body(body(1)).mass = 2), "read-only");
});

test("types that would swamp the host as text or objects", () => {
  let Tree = gpu.struct({ leaf: "char" });
  for (let depth = 0; depth < 20; depth++) Tree = gpu.struct({ left: Tree, right: Tree });
  const trees = gpu.buffer(Tree, 8);
  assertEqual(String(trees.subarray(0, 1)).length < 10000, true);
  assertThrows(() => trees.read(), "into an ArrayBuffer");
  assertEqual(trees.read(new ArrayBuffer(trees.bytes)).byteLength, 8 << 20);
});

test("a typedef of an array or a pointer takes buffers of what it holds", () => {
  const { rows, pointers } = gpu.compile(`
    typedef float Matrix[2][3];
    typedef struct { float3 position; float mass; } Body;
    typedef global Body *Bodies;
    typedef global int *Counts;
    typedef global void *Anything;
    kernel void rows(global Matrix *m) { m[1][1][2] = 7; }
    kernel void pointers(Bodies bodies, Counts counts, Anything unused) { *counts = bodies->mass; }`);
  const matrices = gpu.buffer("float", 12), counts = gpu.buffer("int", 1), bodies = gpu.from([body(5)], Body);
  rows(1, matrices);
  pointers(1, bodies, counts, matrices);
  assertEqual([matrices.read()[11], counts.read()[0]], [7, 5]);
  assertThrows(() => rows(1, gpu.buffer("int", 12)), `make them "float"`);
  assertThrows(() => pointers(1, bodies, gpu.buffer("long", 1), null), `make them "int"`);
  assertThrows(() => pointers(1, gpu.buffer(gpu.struct({ mass: "float", position: "float3" }), 1), counts, null), "field mass");
});
