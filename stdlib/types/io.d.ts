/**
 * Files. A relative path starts at the calling script's folder, or in the REPL at the working folder.
 * A save replaces the whole file or leaves it as it was.
 */
declare module "kiln/io" {
  export interface LoadOptions {
    /** Where the data goes. Default `gpu`. */
    device?: Device;
  }

  /** Saves `uchar` as NumPy's bool, or `float2` and `double2` as its complex types. */
  export type Dtype = "bool" | "complex";

  export type PixelType = `${"uchar" | "ushort" | "half" | "float" | "double"}${"" | 3 | 4}`;

  export interface SaveImageOptions {
    /** The colours for a single channel. Default "heat"; `uchar` and `ushort` stay grey. NaN is green. */
    colormap?: "heat" | "diverging" | "gray";
    /** The values at the ends of the colour map. Default: the least and greatest finite values. */
    range?: readonly [number, number];
    /** For JPEG, from 1 to 100. Default 90. */
    quality?: number;
  }

  /**
   * Loads a NumPy `.npy` file into a buffer of its shape and type. `type` converts the elements;
   * a vector type takes up the last dimension, and a struct type picks fields by name.
   */
  export function loadNpy<T extends ElementType = ElementType>(path: string, options?: LoadOptions & { type?: T }): DeviceBuffer<T>;

  /** Saves a `.npy` file. A vector's lanes become the last dimension, and structs become records. */
  export function saveNpy(path: string, data: DeviceBuffer | TypedArray, options?: { dtype?: Dtype }): void;

  /** Loads the arrays of a `.npz` file by name: all, or `only` some. `types` is `type` of `loadNpy` for each. */
  export function loadNpz(
    path: string,
    options?: LoadOptions & { only?: readonly string[]; types?: Record<string, ElementType> },
  ): Record<string, DeviceBuffer>;

  /** Saves named arrays as a `.npz` file. */
  export function saveNpz(
    path: string,
    arrays: Record<string, DeviceBuffer | TypedArray>,
    options?: { compress?: boolean; dtypes?: Record<string, Dtype> },
  ): void;

  /**
   * Loads a PNG or JPEG file as a buffer of shape [height, width], or with `image: true` as an image.
   * Pixels are RGBA `uchar4`, or `ushort4` for 16-bit files, unless `type` says otherwise:
   * a scalar type is grey, and floating types run from 0 to 1.
   */
  export function loadImage(path: string, options: LoadOptions & { image: true; type?: PixelType }): DeviceImage;
  export function loadImage<T extends PixelType = "uchar4" | "ushort4">(
    path: string,
    options?: LoadOptions & { image?: false; type?: T },
  ): DeviceBuffer<T>;

  /**
   * Saves a 2D image, or a buffer of shape [height, width] or [height, width, channels], as PNG or JPEG
   * by the path's ending. A 2D buffer of `float`, `int` and the like becomes a heat map.
   */
  export function saveImage(path: string, picture: DeviceBuffer | DeviceImage, options?: SaveImageOptions): void;

  /** Reads a file as UTF-8, or as its byte order mark says. */
  export function readText(path: string): string;

  /** Saves text as UTF-8. */
  export function writeText(path: string, text: string): void;

  /** Reads a file's bytes. */
  export function readBytes(path: string): Uint8Array;

  /** Saves the bytes of a typed array or a buffer as they are. */
  export function writeBytes(path: string, data: TypedArray | ArrayBuffer | DataView | DeviceBuffer): void;
}
