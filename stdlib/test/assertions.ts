import type { CloseOptions, ExpectedError } from "kiln/test";
import native from "kiln:native/test";
import { closeDifference, equalDifference } from "./difference";
import { Skipped } from "./skipped";

export class AssertionError extends Error {
  override name = "AssertionError";
}

function fail(detail: string, message?: string): never {
  throw new AssertionError(message === undefined ? detail : `${message}: ${detail}`);
}

export function assert(condition: unknown, message?: string): asserts condition {
  if (!condition) throw new AssertionError(message ?? `got ${native.show(condition)}, expected a true value`);
}

export function assertEqual(actual: unknown, expected: unknown, message?: string): void {
  const difference = equalDifference(actual, expected);
  if (difference) fail(difference, message);
}

export function assertClose(actual: unknown, expected: unknown, options?: CloseOptions | string): void {
  const given = typeof options === "string" ? { message: options } : options;
  const difference = closeDifference(actual, expected, given);
  if (difference) fail(difference, given?.message);
}

export function assertThrows(fn: () => unknown, expected?: ExpectedError): unknown {
  const usable = expected === undefined || expected instanceof RegExp || ["string", "function"].includes(typeof expected);
  if (typeof fn !== "function" || !usable) {
    throw new TypeError("assertThrows: it takes a function, then optionally a text, a RegExp or an error class");
  }
  // Made now, so that it points at the caller even if fn is async.
  const failure = new AssertionError("nothing was thrown");
  const onReturn = (): never => {
    throw failure;
  };
  const onThrow = (error: unknown): unknown => {
    if (error instanceof Skipped) throw error;
    if (matches(error, expected)) return error;
    const wanted = typeof expected === "function" ? `a ${expected.name}` : `an error matching ${native.show(expected)}`;
    failure.message = `expected ${wanted}`;
    throw Object.assign(failure, { cause: error });
  };
  let result: unknown;
  try {
    result = fn();
  } catch (error) {
    return onThrow(error);
  }
  return result instanceof Promise ? result.then(onReturn, onThrow) : onReturn();
}

function matches(error: unknown, expected: ExpectedError | undefined): boolean {
  if (expected === undefined) return true;
  if (typeof expected === "function") return error instanceof expected;
  const text = error instanceof Error ? error.message : String(error);
  return typeof expected === "string" ? text.includes(expected) : text.search(expected) >= 0;
}
