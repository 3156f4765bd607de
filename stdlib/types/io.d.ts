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
    /** The colours for a single channel. Default "heat"; `uchar` and `ushort` stay grey. NaN is green, or red in "viridis". */
    colormap?: "heat" | "diverging" | "gray" | "viridis";
    /** The values at the ends of the colour map. Default: the least and greatest finite values. */
    range?: readonly [number, number];
    /** How many pixels wide each element is drawn. Default 1. */
    scale?: number;
    /** For JPEG, from 1 to 100. Default 90. */
    quality?: number;
  }

  /** How a CSV file is written. `loadCsv` finds both out unless told. */
  export interface CsvFormat {
    /** What stands between cells, such as ",", ";", "|", "\t", or " " for any run of spaces and tabs. */
    separator?: string;
    /** The decimal mark. */
    decimal?: "." | ",";
  }

  export interface LoadCsvOptions extends LoadOptions, CsvFormat {
    /** The columns to load, in this order: names, or indices from 0. The others may hold text. */
    only?: readonly (string | number)[];
    /** Whether the table starts with a row of names, for a file that leaves it open. */
    header?: boolean;
    /** The line that has the names, counting from 1. Rows of text right below it, such as units, are passed over. */
    headerLine?: number;
    /** How many lines to pass over at the top. */
    skip?: number;
    /** The most rows to load. What follows them may be anything. */
    rows?: number;
    /** What starts a line that is ignored. Default "#"; with "" no line is. */
    comment?: string;
    /** The value of an empty cell, and of NA, N/A, #N/A and null. Default NaN, which integer types refuse. */
    missing?: number;
    /** Whether a row of empty cells is spacing to skip, or missing values to keep. Without this, one above a row of numbers is an error. */
    emptyRows?: "skip" | "keep";
  }

  /**
   * Loads a table of numbers as `data` of shape [rows, columns], `double` unless `type` says otherwise.
   * `names` is empty if the file has no header. A column of text is an error unless `only` leaves it out.
   */
  export function loadCsv<T extends ScalarName = "double">(
    path: string,
    options?: LoadCsvOptions & { type?: T },
  ): { names: string[]; data: DeviceBuffer<T> };

  /**
   * Saves a row for each index of the first axis, with numbers that load back exactly.
   * A second axis, a vector's lanes and a struct's fields make the columns, and `names` their header.
   */
  export function saveCsv(path: string, data: DeviceBuffer | TypedArray, options?: CsvFormat & { names?: readonly string[] }): void;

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
