import type { Defines, SearchOptions } from "kiln/tune";

const MAX_CANDIDATES = 100_000;

/** One build, and the local sizes to try on it. An undefined size is tuned. */
export interface Variant {
  defines: Defines;
  locals: (number[] | undefined)[];
}

/** Returns the variants that the restriction allows, in the order in which to try them. */
export function variantsOf(options: SearchOptions): Variant[] {
  const { defines = {}, restrict = () => true } = options, local = options.local === "any" ? undefined : options.local;
  if (local !== undefined && typeof local !== "function" && !Array.isArray(local)) {
    throw new TypeError("search: local must be an array of sizes to try, a function that returns one, or \"any\"");
  }
  const axes = Object.entries(defines).map(([name, values]) => ({ name, values: [values].flat() }));
  const empty = axes.find((axis) => axis.values.length === 0);
  if (empty) throw new TypeError(`search: define ${empty.name} has no values`);
  const combinations = axes.reduce((count, axis) => count * axis.values.length, 1);
  const total = combinations * Math.max(1, Array.isArray(local) ? local.length : 1);
  if (total > MAX_CANDIDATES) throw new RangeError(`search: ${total} candidates are past the limit of ${MAX_CANDIDATES}`);

  const variants: Variant[] = [];
  for (const index of spreadOrder(combinations)) {
    let rest = index;
    const chosen: Defines = Object.fromEntries(axes.map(({ name, values }) => {
      const value = values[rest % values.length];
      rest = Math.floor(rest / values.length);
      return [name, value];
    }));
    const sizes = typeof local === "function" ? [local(chosen)] : local;
    const locals = (sizes?.map((size) => [size].flat()) ?? [undefined]).filter((size) => {
      const allowed = restrict(chosen, size);
      if (allowed === undefined) throw new TypeError("search: restrict must return true or false");
      return allowed;
    });
    if (locals.length > 0) variants.push({ defines: chosen, locals });
  }
  if (variants.length === 0) throw new Error("search: local and restrict leave no candidate");
  return variants;
}

/** Counts from 0 in golden-ratio strides, so that a search cut short has sampled every define. */
function spreadOrder(count: number): number[] {
  const divisor = (a: number, b: number): number => (b === 0 ? a : divisor(b, a % b));
  let stride = Math.ceil(count * 0.618);
  while (divisor(stride, count) !== 1) stride++;
  return Array.from({ length: count }, (_, i) => (i * stride) % count);
}
