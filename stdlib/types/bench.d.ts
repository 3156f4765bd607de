/** Benchmarks. `kiln bench FILE` runs, saves and compares them; under `kiln run` they print a table. */
declare module "kiln/bench" {
  /** Lists of values by name. A benchmark runs at every combination. */
  export type Axes = Record<string, readonly unknown[]>;

  /** One value of each axis. */
  export type Point<A extends Axes> = { [Name in keyof A]: A[Name][number] };

  /** Issues the work that is timed. It is called many times, and must not be async. */
  export type Timed<A extends Axes, State> = (state: State, point: Point<A>) => unknown;

  /** A count for one call. `variant` is "" for a lone function. */
  export type Amount<A extends Axes, State> = number | ((state: State, point: Point<A>, variant: string) => number);

  export interface BenchOptions<A extends Axes, State> {
    /** The values to repeat the benchmark over. `--axis NAME=VALUES` replaces them. */
    axes?: A;
    /** Returns the state, outside the timed region. Without it, the state is the axis values. */
    setup?: (point: Point<A>) => State;
    /** Checks the result of one call on a fresh state. If it throws or returns false, the case fails and is not timed. */
    verify?: (state: NoInfer<State>, point: Point<A>, variant: string) => unknown;
    /** The bytes that one call reads and writes, for GB/s. */
    bytes?: Amount<A, NoInfer<State>>;
    /** The floating-point operations of one call, for GFLOP/s. */
    flops?: Amount<A, NoInfer<State>>;
    /** "cold" empties the device's caches before each timed call. Default "warm". */
    cache?: "warm" | "cold";
    /** The fewest seconds to sample each case for. Default 0.2. */
    minTime?: number;
    /** The seconds after which sampling ends though the noise has not settled. Default 2. */
    maxTime?: number;
    /** Times the specialised and fused kernels that a script would get, not the kernels as written. */
    optimize?: boolean;
  }

  /**
   * Declares a benchmark. `fn` is a function, or an object of variants, which are
   * sampled in turn and each given a ratio to the first. TypeScript reads `fn` before
   * `setup`, so give its first parameter a type to have the state checked.
   */
  export function bench<A extends Axes = Record<never, never>, State = any>(
    name: string,
    fn: Timed<A, State> | Record<string, Timed<A, State>>,
    options?: BenchOptions<A, State>,
  ): void;

  /** Leaves the running case, from `setup` or `fn`, and reports it as skipped. */
  export function skip(reason?: string): never;
}
