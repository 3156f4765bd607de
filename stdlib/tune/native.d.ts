// The Go half of kiln/tune.
declare module "kiln:native/tune" {
  const native: {
    measure(kernel: Kernel, values: unknown[]): { local: number[] | null; ms: number; outputs: Record<string, DeviceBuffer> };
    tune(kernel: Kernel, values: unknown[], milliseconds: number): TuneResult;
    withProgress<T>(label: string, work: (progress: (done: number, total: number) => void) => T): T;
    checkOptions(options: unknown, ...known: string[]): void;
  };
  export default native;
}
