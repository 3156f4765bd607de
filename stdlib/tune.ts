import type { Candidate, Defines, PerCandidate, SearchOptions, SearchResult } from "kiln/tune";
import { assertClose } from "kiln/test";
import native from "kiln:native/tune";
import { type Variant, variantsOf } from "./tune/space";
import { tableOf } from "./tune/table";

/** The fastest few are timed again in turns, since one timing is partly luck. */
const FINALISTS = 4, FINAL_ROUNDS = 5;

type Outputs = Record<string, DeviceBuffer>;

interface Finalist {
  candidate: Candidate & { ms: number };
  kernel: Kernel;
  range: LaunchRange;
  args: readonly KernelArgument[];
}

export function search(options: SearchOptions): SearchResult {
  checkOptions(options);
  const variants = variantsOf(options);
  const total = variants.reduce((count, variant) => count + variant.locals.length, 0);
  const run = new Search(options);
  native.withProgress("searching", (progress) => {
    for (const variant of variants) {
      if (run.outOfTime()) break;
      run.tryVariant(variant, () => progress(run.results.length, total));
    }
  });
  return run.finish(total);
}

function checkOptions(options: SearchOptions): void {
  native.checkOptions(options, "source", "path", "kernel", "defines", "include", "options", "global", "offset", "local",
    "args", "restrict", "reference", "tolerance", "budget", "device");
  const { source, path, global, args, budget = 0, reference = {}, tolerance } = options;
  const need = (holds: boolean, message: string): void => {
    if (!holds) throw new TypeError(`search: ${message}`);
  };
  need((source === undefined) !== (path === undefined), "give either source or path");
  need(global !== undefined, "global is missing");
  need(Array.isArray(args) || typeof args === "function", "args must be an array, or a function that returns one");
  need(typeof budget === "number" && budget >= 0, "budget must be a number of seconds");
  need(Object.prototype.toString.call(reference) === "[object Object]", "reference must be an object such as {out: expected}");
  assertClose(0, 0, tolerance); // a misspelt tolerance must not pass for a wrong answer
}

class Search {
  readonly results: Candidate[] = [];
  private finalists: Finalist[] = [];
  private readonly device: Device;
  private readonly deadline: number;
  private reference: Record<string, unknown> | undefined;

  constructor(private readonly options: SearchOptions) {
    this.device = options.device ?? gpu;
    this.deadline = performance.now() + (options.budget ?? Infinity) * 1000;
    this.reference = options.reference;
  }

  /** The budget never ends a search that has nothing to show. */
  outOfTime(): boolean {
    return this.finalists.length > 0 && performance.now() > this.deadline;
  }

  tryVariant({ defines, locals }: Variant, advance: () => void): void {
    const { source, path = "", include, options } = this.options, build = { defines, include, options };
    let program: Program;
    try {
      program = source === undefined ? this.device.load(path, build) : this.device.compile(source, build);
    } catch (error) {
      for (const local of locals) this.fail(defines, local ?? null, "build failed", error);
      return advance();
    }
    const kernel = program[this.options.kernel ?? onlyKernel(program)];
    for (const local of locals) {
      if (this.outOfTime()) return;
      this.tryLaunch(kernel, defines, local);
      advance();
    }
  }

  private tryLaunch(kernel: Kernel, defines: Defines, local: number[] | undefined): void {
    const valueOf = <T>(given: PerCandidate<T, Defines>): T => (given instanceof Function ? given(defines, local) : given);
    const size = this.options.local === "any" ? "any" as const : local as Size | undefined;
    const range = { global: valueOf(this.options.global), offset: valueOf(this.options.offset), local: size };
    const args = valueOf(this.options.args);
    let measured: ReturnType<typeof native.measure>;
    try {
      if (local === undefined) native.tune(kernel, [range, ...args], this.deadline - performance.now());
      measured = native.measure(kernel, [range, ...args]);
    } catch (error) {
      return this.fail(defines, local ?? null, "launch failed", error);
    }
    const mismatch = this.compare(kernel, measured.outputs);
    if (mismatch) return this.fail(defines, measured.local, "wrong answer", mismatch);
    const candidate: Finalist["candidate"] = { defines, local: measured.local, status: "ok", ms: measured.ms };
    this.results.push(candidate);
    this.finalists = [...this.finalists, { candidate, kernel, range, args }].sort(byTime).slice(0, FINALISTS);
  }

  /** Returns the error that says how outputs differ from the reference, and frees them. */
  private compare(kernel: Kernel, outputs: Outputs): unknown {
    if (this.reference === undefined) {
      this.reference = outputs;
      return undefined;
    }
    const stray = Object.keys(this.options.reference ?? {}).find((name) => !Object.hasOwn(outputs, name));
    if (stray !== undefined) {
      throw new TypeError(`search: reference names "${stray}", but the buffers and images of ${kernel.name} are ${Object.keys(outputs).join(", ")}`);
    }
    // Without a given reference the inputs are compared too, and they may hold NaN.
    const tolerance = { equalNaN: this.options.reference === undefined, ...this.options.tolerance };
    try {
      for (const [name, expected] of Object.entries(this.reference)) assertClose(outputs[name], expected, { ...tolerance, message: name });
      return undefined;
    } catch (error) {
      return error;
    } finally {
      release(outputs);
    }
  }

  private fail(defines: Defines, local: number[] | null, status: Candidate["status"], error: unknown): void {
    this.device.sync(); // throws if the device itself has failed, which ends the search
    this.results.push({ defines, local, status, ms: null, problem: error instanceof Error ? error.message : String(error) });
  }

  finish(total: number): SearchResult {
    const untried = total - this.results.length;
    if (this.finalists.length === 0) {
      const [{ status, problem }] = this.results;
      throw new Error(`search: none of the ${total} candidates works. The first: ${status}: ${problem}`);
    }
    for (let round = 0; round < FINAL_ROUNDS && this.finalists.length > 1 && !this.outOfTime(); round++) {
      for (const { candidate, kernel, range, args } of this.finalists) {
        const { ms, outputs } = native.measure(kernel, [range, ...args]);
        release(outputs);
        candidate.ms = Math.min(candidate.ms, ms);
      }
    }
    const [{ candidate, kernel, range }] = this.finalists.sort(byTime);
    const results = this.results.sort((a, b) => (a.ms ?? Number.MAX_VALUE) - (b.ms ?? Number.MAX_VALUE));
    return { best: { ...candidate, kernel, range }, results, untried, table: tableOf(results, untried) };
  }
}

function onlyKernel(program: Program): string {
  const names = Object.keys(program);
  if (names.length !== 1) throw new TypeError(`search: the program has ${names.length} kernels (${names.join(", ")}); name one with kernel`);
  return names[0];
}

function byTime(a: Finalist, b: Finalist): number {
  return a.candidate.ms - b.candidate.ms;
}

function release(outputs: Outputs): void {
  for (const buffer of Object.values(outputs)) buffer.release();
}
