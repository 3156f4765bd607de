import native from "kiln:native/test";
import { Skipped } from "./test/skipped";

export { AssertionError, assert, assertClose, assertEqual, assertThrows } from "./test/assertions";

let scheduled = false;
let started = 0;

export function test(name: string, fn: () => unknown, options: { skip?: boolean | string } = {}): void {
  if (typeof name !== "string" || typeof fn !== "function" || typeof options !== "object" || options === null) {
    throw new TypeError("test: it is called as test(name, fn, options?)");
  }
  if (Object.prototype.toString.call(fn).endsWith("GeneratorFunction]")) {
    throw new TypeError("test: the body of a generator would never run");
  }
  const unknown = Object.keys(options).find((key) => key !== "skip");
  if (unknown !== undefined) {
    throw new TypeError(`test: unknown option "${unknown}"; the only one is "skip"`);
  }
  const reason = options.skip;
  const body = reason ? () => skip(reason === true ? undefined : reason) : fn;
  native.tests.push({ name, run: () => attempt(body) });
  if (!scheduled && !native.isDriven()) {
    scheduled = true;
    setTimeout(() => void runUndriven(), 0);
  }
}

export function skip(reason = "no reason given"): never {
  throw new Skipped(String(reason));
}

/** Resolves to the reason if the test was skipped. */
async function attempt(body: () => unknown): Promise<string | undefined> {
  try {
    await body();
    return undefined;
  } catch (error) {
    if (error instanceof Skipped) return error.message;
    throw error;
  }
}

/** Rejects where the script would otherwise end with `run` still waiting. */
function unlessStuck<T>(run: () => Promise<T>): Promise<T> {
  return new Promise<T>((resolve, reject) => {
    native.whenIdle(() => reject(new Error("a promise is awaited that nothing is left to settle")));
    run().then(resolve, reject);
  }).finally(() => native.whenIdle());
}

/** Runs the tests of a file that `kiln test` did not start, and fails the run if one fails. */
async function runUndriven(): Promise<void> {
  const count = { passed: 0, failed: 0, skipped: 0 };
  while (started < native.tests.length) {
    const { name, run } = native.tests[started++];
    try {
      const reason = await unlessStuck(run);
      native.sync();
      count[reason === undefined ? "passed" : "skipped"]++;
      console.log(reason === undefined ? `ok    ${name}` : `skip  ${name}: ${reason}`);
    } catch (error) {
      count.failed++;
      console.log("FAIL  %s", name);
      console.log(error);
    }
  }
  scheduled = false;
  console.log(`\n${count.passed} passed, ${count.failed} failed, ${count.skipped} skipped`);
  if (count.failed === 0) return;
  // Thrown from here, it would be reported as an unhandled rejection.
  setTimeout(() => {
    throw new Error(`${count.failed} of the tests failed`);
  }, 0);
}
