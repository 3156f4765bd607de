/** Array operations on the device. Each can be recorded, and works on the device of its buffers. */
declare module "kiln/array" {
  /** A buffer stands for its element i, or for its only element if it has just one. */
  type Operand = DeviceBuffer | number | bigint;

  /** What a reduction returns for a type: 64-bit integers give a BigInt. */
  type Reduced<T> = [T] extends ["long" | "ulong"] ? bigint : number;

  /** A reduction writes to this buffer of one element, in place of waiting and returning a number. */
  interface Into<B> {
    out: B;
  }

  /**
   * Evaluates a formula for each element as one kernel, and returns a new buffer: expr`2 * ${x} + sin(${y})`.
   * It has OpenCL C's operators and math functions, casts such as float(), and the index i.
   * The operator / always gives a fraction, and // rounds down.
   * An interpolated number counts as a fraction even when whole; a BigInt or a literal keeps integers integers.
   */
  export const expr: {
    (text: TemplateStringsArray, ...values: Operand[]): DeviceBuffer<ScalarName>;
    /** Stores the formula in out, which may overlap the operands, and returns out: expr.into(y)`${y} + 1`. */
    into<B extends DeviceBuffer>(out: B): (text: TemplateStringsArray, ...values: Operand[]) => B;
  };

  /** Adds the elements, in an order that is the same at each run. Integers add up in 64 bits. */
  export function sum<T extends ElementType>(x: DeviceBuffer<T>): Reduced<T>;
  export function sum<B extends DeviceBuffer>(x: DeviceBuffer, options: Into<B>): B;

  /** Adds the products of the elements of two buffers of one length. */
  export function dot<T extends ElementType>(x: DeviceBuffer<T>, y: DeviceBuffer): Reduced<T>;
  export function dot<B extends DeviceBuffer>(x: DeviceBuffer, y: DeviceBuffer, options: Into<B>): B;

  /** Finds the least element, or NaN if there is one. */
  export function min<T extends ElementType>(x: DeviceBuffer<T>): Reduced<T>;
  export function min<B extends DeviceBuffer>(x: DeviceBuffer, options: Into<B>): B;

  /** Finds the greatest element, or NaN if there is one. */
  export function max<T extends ElementType>(x: DeviceBuffer<T>): Reduced<T>;
  export function max<B extends DeviceBuffer>(x: DeviceBuffer, options: Into<B>): B;

  /** Finds the first index of the least element, or of a NaN if there is one. */
  export function argmin(x: DeviceBuffer): number;
  export function argmin<B extends DeviceBuffer>(x: DeviceBuffer, options: Into<B>): B;

  /** Finds the first index of the greatest element, or of a NaN if there is one. */
  export function argmax(x: DeviceBuffer): number;
  export function argmax<B extends DeviceBuffer>(x: DeviceBuffer, options: Into<B>): B;

  /**
   * Combines the elements with an associative formula in a and b, such as "a * b". One that is seen not to be is refused.
   * initial comes before the first element, and is the result for an empty buffer.
   */
  export function reduce<B extends DeviceBuffer>(x: DeviceBuffer, operation: string, options: Into<B> & { initial?: number | bigint }): B;
  export function reduce<B extends DeviceBuffer>(x: DeviceBuffer, operation: string, initial: number | bigint, options: Into<B>): B;
  export function reduce<T extends ElementType>(
    x: DeviceBuffer<T>,
    operation: string,
    initial?: number | bigint | { initial?: number | bigint },
  ): Reduced<T>;

  interface ScanOptions<T extends ElementType> {
    /** Leaves each element out of its own sum, so that the first is 0. */
    exclusive?: boolean;
    /** May be x itself, or have a wider type. */
    out?: DeviceBuffer<T>;
  }

  /** Returns the running sums. Elements narrower than int give int or uint. */
  export function scan<T extends ElementType = ScalarName>(x: DeviceBuffer, options?: ScanOptions<T>): DeviceBuffer<T>;

  interface SortOptions {
    /** Puts the greatest first. NaN still comes last. */
    descending?: boolean;
  }

  /** Sorts keys in place and returns them. Equal keys keep their order, NaN comes last, and values move with their keys. */
  export function sort<B extends DeviceBuffer>(keys: B, options?: SortOptions & { values?: DeviceBuffer }): B;
  export function sort<B extends DeviceBuffer>(keys: B, values: DeviceBuffer, options?: SortOptions): B;

  /** Returns the indices that would sort x: int, or long past 2^31 elements. */
  export function argsort(x: DeviceBuffer, options?: SortOptions): DeviceBuffer<"int">;

  interface HistogramOptions {
    /** The number of equal bins: 10, or the length of out, unless told. */
    bins?: number;
    /** The least and the greatest value to count. Without it the data's are read, which cannot be recorded. */
    range?: readonly [number, number];
    out?: DeviceBuffer;
  }

  /** Returns the number of elements in each bin, as NumPy counts them: uint, or ulong from 2^32 elements. */
  export function histogram(x: DeviceBuffer, options?: HistogramOptions): DeviceBuffer<"uint">;
  export function histogram(x: DeviceBuffer, bins: number, options?: HistogramOptions): DeviceBuffer<"uint">;

  /** Returns a matrix, a buffer of shape [rows, columns], with its rows as columns. */
  export function transpose<T extends ElementType>(x: DeviceBuffer<T>, options?: { out?: DeviceBuffer<T> }): DeviceBuffer<T>;

  /** Returns the product of two matrices, or of a matrix and a vector. */
  export function matmul<T extends ElementType = ScalarName>(a: DeviceBuffer, b: DeviceBuffer, options?: { out?: DeviceBuffer<T> }): DeviceBuffer<T>;

  /** Returns 0, 1, 2 and so on. The type is int unless told, or long past 2^31 elements. */
  export function arange<T extends ScalarName = "int">(lengthOrShape: Size, type?: T, options?: { device?: Device }): DeviceBuffer<T>;

  interface RandomOptions<T extends ScalarName> {
    /** Gives the same uniform values on every device. A buffer of one integer is read at each replay. Random unless told. */
    seed?: number | bigint | DeviceBuffer;
    /** From 0 up to 1, which is the default, or with mean 0 and variance 1. */
    distribution?: "uniform" | "normal";
    /** float unless told. An integer type gives any of its values. */
    type?: T;
    out?: DeviceBuffer<T>;
    device?: Device;
  }

  /** Returns random numbers, each of which depends only on the seed and its index. */
  export function random<T extends ScalarName = "float">(lengthOrShape: Size, options?: RandomOptions<T>): DeviceBuffer<T>;
}
