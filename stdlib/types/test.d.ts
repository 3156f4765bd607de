/** Tests and assertions. `kiln test` runs the files named `*.test.js` and `*.test.ts`. */
declare module "kiln/test" {
  export interface CloseOptions {
    /** The difference allowed as a share of the expected value. Default 1e-5. */
    rtol?: number;
    /** The difference allowed on top of that. Default 1e-8. */
    atol?: number;
    /** Lets NaN match NaN. */
    equalNaN?: boolean;
    /** Starts the message of a failure. */
    message?: string;
  }

  /** Text that an error's message holds, a pattern that it matches, or the error's class. */
  export type ExpectedError = string | RegExp | (new (...args: never[]) => unknown);

  /** What a failed assertion throws. */
  export class AssertionError extends Error {}

  /** Declares a test, which fails if `fn` throws or rejects. `skip` is true, or the reason for skipping. */
  export function test(name: string, fn: () => unknown, options?: { skip?: boolean | string }): void;

  /** Leaves the running test and reports it as skipped. */
  export function skip(reason?: string): never;

  /** Fails unless `condition` is truthy. */
  export function assert(condition: unknown, message?: string): asserts condition;

  /**
   * Fails unless two values have the same contents. Buffers, images and typed arrays
   * are compared by value with each other and with plain arrays. NaN equals NaN.
   */
  export function assertEqual(actual: unknown, expected: unknown, message?: string): void;

  /**
   * Fails where `|actual - expected| > atol + rtol * |expected|`, and on NaN. It takes numbers, arrays,
   * typed arrays, buffers, images, and objects of these; one expected number stands for every element.
   * The error gives the count of mismatches, the first one and the worst one.
   */
  export function assertClose(actual: unknown, expected: unknown, options?: CloseOptions | string): void;

  /** Fails unless `fn` throws a matching error, and returns that error. Await it if `fn` is async. */
  export function assertThrows(fn: () => Promise<unknown>, expected?: ExpectedError): Promise<Error>;
  export function assertThrows(fn: () => unknown, expected?: ExpectedError): Error;
}
