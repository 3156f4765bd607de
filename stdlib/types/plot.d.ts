/**
 * Plots, heat maps and animations. A relative path starts at the calling script's folder, or in the REPL
 * at the working folder. Missing folders are created.
 */
declare module "kiln/plot" {
  /** A buffer of scalars or a view of one, a typed array, or an array in which `null` is a missing value. */
  export type Numbers = DeviceBuffer | TypedArray | readonly (number | bigint | null)[];

  /** A buffer of shape [rows, columns], an image with one channel, or an array of rows. */
  export type Matrix = DeviceBuffer | DeviceImage | readonly (readonly (number | bigint | null)[])[];

  export interface FigureOptions {
    /** A line of text over the picture. */
    title?: string;
    /** A line of text under the x axis. */
    xlabel?: string;
    /** A line of text beside the y axis. */
    ylabel?: string;
    /** The values at the ends of the x axis. Default: all the data, or a heat map's column indices. */
    xrange?: readonly [number, number];
    /** The values at the ends of the y axis. Default: all the data, or a heat map's row indices. */
    yrange?: readonly [number, number];
    /** In pixels, from 200 to 8192. Default 960. Text and lines grow with the picture. */
    width?: number;
    /** In pixels, from 150 to 8192. Default 600. */
    height?: number;
  }

  export interface SeriesOptions {
    /** Default 0, 1, 2 and so on. */
    x?: Numbers;
    /** Joins the points, draws a dot at each, or does both. */
    style?: "line" | "scatter" | "both";
    /** Such as "#2f7ed8". By default each series has its own. */
    color?: string;
  }

  export interface PlotOptions extends FigureOptions, SeriesOptions {
    /** One series, a matrix with a column for each, or series by name, which may have options of their own. */
    y: Numbers | Matrix | Record<string, Numbers | (SeriesOptions & { y: Numbers })>;
    /** What the legend calls the columns of `y`. */
    names?: readonly string[];
    /** The axes that have a log scale. `true` is "y". */
    log?: boolean | "x" | "y" | "xy";
  }

  export interface ColorOptions {
    /** Default "heat". NaN is green, or red in "viridis". */
    colormap?: "heat" | "diverging" | "gray" | "viridis";
    /** The values at the ends of the colour map. Default: the least and greatest finite values. */
    range?: readonly [number, number];
    /** How many pixels wide each element is drawn. */
    scale?: number;
  }

  export interface HeatmapOptions extends FigureOptions, ColorOptions {
    /** Gives the colours a log scale. */
    log?: boolean;
    /** A line of text beside the colour bar. */
    label?: string;
    /** Where the first row goes. Default "top". */
    origin?: "top" | "bottom";
  }

  export interface AnimationOptions extends ColorOptions {
    /** Frames a second, up to 90 for PNG and 50 for GIF. Default 25. */
    fps?: number;
    /** Whether it starts again at the end. Default true. */
    loop?: boolean;
  }

  /** A file that grows by a frame at a time, and is complete after each. All frames have one size. */
  export interface Animation extends Disposable {
    /** The file's absolute path. */
    readonly path: string;
    /** How many frames the file has. */
    readonly frames: number;
    /** Adds a picture, as `saveImage` takes it. Without a `range`, a heat map's colours cover all frames so far. */
    add(picture: DeviceBuffer | DeviceImage): this;
    /** Adds what `plot` would draw. */
    addPlot(options: PlotOptions): this;
    /** Adds what `heatmap` would draw. */
    addHeatmap(matrix: Matrix, options?: HeatmapOptions): this;
    /** Waits until the disk has the file. Throws if no frame was added. `using` also closes it. */
    close(): void;
  }

  /**
   * Saves a line plot, as PNG or SVG by the path's ending. NaN, infinities, and on a log scale values
   * that are not positive, leave gaps and are counted under the plot.
   */
  export function plot(path: string, options: PlotOptions): void;

  /** Is `plot` with dots in place of lines. */
  export function scatter(path: string, options: PlotOptions): void;

  /** Saves a matrix in colours, with axes and a colour bar, as PNG or SVG by the path's ending. */
  export function heatmap(path: string, matrix: Matrix, options?: HeatmapOptions): void;

  /** Starts an animated PNG (`.png`, `.apng`) or a GIF. The first frame replaces any old file. */
  export function animation(path: string, options?: AnimationOptions): Animation;
}
