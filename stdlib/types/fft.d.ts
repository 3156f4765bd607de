/** Fourier transforms on the device, of any length. Complex numbers are float2 and double2. Each function can be recorded. */
declare module "kiln/fft" {
  /** The complex type in which elements are transformed. Integers go to double2, as in NumPy. */
  type ComplexOf<T> = ElementType extends T ? "float2" | "double2" : T extends "float" | "float2" | "half" ? "float2" : "double2";
  /** The real type of that precision. */
  type RealOf<T> = ElementType extends T ? "float" | "double" : T extends "float" | "float2" | "half" ? "float" : "double";

  interface TransformOptions<U extends ElementType> {
    /** The axis or axes to transform along. A negative one counts from the end. */
    axes?: number | readonly number[];
    /** The signal's length along the last of the axes, or along each. The input is cut or padded with zeros to fit. */
    n?: number | readonly number[];
    /** Which direction divides by the length: the inverse ("backward", the default), "forward", or both by its root ("ortho"). */
    norm?: "backward" | "ortho" | "forward";
    /** Where the result goes. It may be x itself, or overlap it. */
    out?: DeviceBuffer<U>;
  }

  /** Transforms real or complex numbers, along the last axis unless told. */
  export function fft<T extends ElementType, U extends "float2" | "double2" = ComplexOf<T>>(x: DeviceBuffer<T>, options?: TransformOptions<U>): DeviceBuffer<U>;
  /** Undoes fft. */
  export function ifft<T extends ElementType, U extends "float2" | "double2" = ComplexOf<T>>(x: DeviceBuffer<T>, options?: TransformOptions<U>): DeviceBuffer<U>;
  /** Transforms real numbers. Along the last of the axes, n of them give the floor(n / 2) + 1 frequencies that are not negative. */
  export function rfft<T extends ElementType, U extends "float2" | "double2" = ComplexOf<T>>(x: DeviceBuffer<T>, options?: TransformOptions<U>): DeviceBuffer<U>;
  /** Undoes rfft. From m frequencies it makes 2 * (m - 1) numbers, so give n, or out, for a signal of odd length. */
  export function irfft<T extends ElementType, U extends "float" | "double" = RealOf<T>>(x: DeviceBuffer<T>, options?: TransformOptions<U>): DeviceBuffer<U>;

  /** fft along the last two axes. */
  export const fft2: typeof fft;
  /** ifft along the last two axes. */
  export const ifft2: typeof ifft;
  /** rfft along the last two axes. */
  export const rfft2: typeof rfft;
  /** irfft along the last two axes. */
  export const irfft2: typeof irfft;
  /** fft along all axes. */
  export const fftn: typeof fft;
  /** ifft along all axes. */
  export const ifftn: typeof ifft;
  /** rfft along all axes. */
  export const rfftn: typeof rfft;
  /** irfft along all axes. */
  export const irfftn: typeof irfft;

  interface FrequencyOptions<T> {
    /** The distance between samples; 1 unless told. */
    spacing?: number;
    /** "float" unless told. */
    type?: T;
    device?: Device;
  }

  /** Gives the frequency of each element of the fft of n samples, in cycles for each unit of the spacing. */
  export function fftfreq<T extends "float" | "double" = "float">(n: number, spacing?: number, options?: FrequencyOptions<T>): DeviceBuffer<T>;
  export function fftfreq<T extends "float" | "double" = "float">(n: number, options: FrequencyOptions<T>): DeviceBuffer<T>;
  /** fftfreq for the result of rfft. */
  export const rfftfreq: typeof fftfreq;

  /** Moves frequency 0 to the middle, along all axes unless told. */
  export function fftshift<T extends ElementType>(x: DeviceBuffer<T>, options?: { axes?: number | readonly number[]; out?: DeviceBuffer<T> }): DeviceBuffer<T>;
  /** Undoes fftshift, which differs from it for odd lengths. */
  export const ifftshift: typeof fftshift;
}
