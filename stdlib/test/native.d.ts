/** The Go half of kiln/test, in bindings/test_module.go. */
declare module "kiln:native/test" {
  const native: {
    /** The tests declared so far. `run` resolves to a reason if the test was skipped. */
    tests: { name: string; run(): Promise<string | undefined> }[];
    /** Whether `kiln test` will run them. */
    isDriven(): boolean;
    show(value: unknown): string;
    sync(): void;
    /** Has `callback` called once, when no timer is left. Without one, it withdraws the last. */
    whenIdle(callback?: () => void): void;
    /** These two say how arrays of numbers differ: "" if they do not, undefined for other values. */
    assertEqual(actual: unknown, expected: unknown): string | undefined;
    assertClose(actual: unknown, expected: unknown, options?: object): string | undefined;
  };
  export default native;
}
