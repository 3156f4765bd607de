interface Kiln {
  /** The arguments that follow the script's name on the command line. */
  readonly args: string[];
  /** The environment variables. Changing one affects nothing outside the script. */
  readonly env: Record<string, string | undefined>;
  /** The working folder. */
  readonly cwd: string;
  /** Makes a path absolute from the working folder, as one in `args` needs: elsewhere a relative path starts at the script's. */
  resolve(path: string): string;
  /** Standard input. */
  readonly stdin: StandardInput;
  /** Kiln's version. */
  readonly version: string;
  /**
   * Ends the script with an exit code from 0 to 255. No `catch`, `finally` or timer
   * runs afterwards. Pending device work is finished, and its errors are reported.
   */
  exit(code?: number): never;
}

/** Standard input. Each method blocks, and goes on from where the last one stopped. */
interface StandardInput {
  /** The rest of the input as text. */
  text(): string;
  /** The rest of the input as bytes. */
  bytes(): Uint8Array;
  /** The next line without its ending, or null at the end of the input. */
  line(): string | null;
}

/** Prints results to standard output, and warnings and errors to standard error. */
interface Console {
  /** Prints values. A first string may hold `%s`, `%d`, `%i`, `%f`, `%j` and `%o`. */
  log(...values: unknown[]): void;
  /** The same as `log`. */
  info(...values: unknown[]): void;
  /** The same as `log`. */
  debug(...values: unknown[]): void;
  /** Prints to standard error. */
  warn(...values: unknown[]): void;
  /** Prints to standard error. */
  error(...values: unknown[]): void;
  /** Prints to standard error if the condition is false. The script goes on. */
  assert(condition: unknown, ...values: unknown[]): void;
  /** Prints a value without cutting long arrays or deep objects. */
  dir(value: unknown): void;
  /** Prints an array or object of rows as a table. */
  table(rows: unknown, columns?: readonly string[]): void;
  /** Prints the call stack to standard error. */
  trace(...values: unknown[]): void;
  /** Starts a wall-clock timer. It does not wait for the device: see `gpu.time`. */
  time(label?: string): void;
  /** Prints the time since `time`. */
  timeLog(label?: string, ...values: unknown[]): void;
  /** Prints the time since `time`, and ends the timer. */
  timeEnd(label?: string): void;
  /** Prints how many times it has been called with this label. */
  count(label?: string): void;
  /** Sets a count back to zero. */
  countReset(label?: string): void;
  /** Prints values, and indents what follows. */
  group(...values: unknown[]): void;
  /** Ends the indentation of `group`. */
  groupEnd(): void;
}

declare var console: Console;

/** The host's clock. */
interface Performance {
  /** Milliseconds since the script started, with fractions. It never goes back. */
  now(): number;
  /** When the script started, in milliseconds since 1970. */
  readonly timeOrigin: number;
}

declare var performance: Performance;

/** Calls a function after a delay in milliseconds. A script ends when no timer is left. */
declare function setTimeout<A extends unknown[]>(callback: (...args: A) => void, delay?: number, ...args: A): number;
/** Calls a function again and again, with a delay in milliseconds. */
declare function setInterval<A extends unknown[]>(callback: (...args: A) => void, delay?: number, ...args: A): number;
/** Cancels a timer. */
declare function clearTimeout(timer: number | undefined): void;
/** Cancels a timer. */
declare function clearInterval(timer: number | undefined): void;
/** Calls a function once the running code has returned, before any timer. */
declare function queueMicrotask(callback: () => void): void;

/** Turns text into UTF-8. */
declare class TextEncoder {
  /** Always `"utf-8"`. */
  readonly encoding: "utf-8";
  /** Returns the bytes of a string. */
  encode(text?: string): Uint8Array;
}

/** Turns UTF-8 into text. */
declare class TextDecoder {
  /** With `fatal`, bytes that are not UTF-8 are an error. With `ignoreBOM`, a byte order mark is kept. */
  constructor(encoding?: "utf-8" | "utf8", options?: { fatal?: boolean; ignoreBOM?: boolean });
  /** Always `"utf-8"`. */
  readonly encoding: "utf-8";
  /** Returns the text of some bytes. With `stream`, the next call goes on from these. */
  decode(bytes?: ArrayBuffer | ArrayBufferView, options?: { stream?: boolean }): string;
}

/** Where the running module is. */
interface ImportMeta {
  /** The module's file as a `file:` URL. */
  readonly url: string;
  /** The module's absolute path. */
  readonly filename: string;
  /** The module's folder. */
  readonly dirname: string;
}
