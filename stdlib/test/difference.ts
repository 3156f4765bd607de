// A difference is a sentence that says how two values differ, or "" if they do not.
import type { CloseOptions } from "kiln/test";
import native from "kiln:native/test";

/** Compares two values as numbers. It gives undefined for those that must be taken apart instead. */
type NumberComparison = (actual: unknown, expected: unknown) => string | undefined;

export function equalDifference(actual: unknown, expected: unknown): string {
  return difference(actual, expected, (a, e) =>
    isObject(a) && !(Array.isArray(a) && Array.isArray(e)) ? native.assertEqual(a, e) : undefined,
  );
}

export function closeDifference(actual: unknown, expected: unknown, options?: CloseOptions): string {
  if (actual === undefined || actual === null) return `got ${actual}, expected numbers`;
  return difference(actual, expected, (a, e) => native.assertClose(a, e, options));
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

function kindOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

/** Returns what counts about a value as a plain array or object, or the value itself. */
function contents(value: unknown): unknown {
  if (value instanceof Error) return { ...value, name: value.name, message: value.message };
  if (value instanceof Map || value instanceof Set) return [...value];
  if (value instanceof Date) return value.getTime();
  if (value instanceof RegExp) return String(value);
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  return value;
}

/** Reads a buffer of structs, which cannot be compared as numbers. */
function onHost(value: unknown): unknown {
  return kindOf(value) === "Buffer" ? (value as { read(): unknown }).read() : value;
}

function difference(actualRoot: unknown, expectedRoot: unknown, compareNumbers: NumberComparison): string {
  // The pairs already met, which stop cycles.
  const met = new Map<object, Set<object>>();

  function walk(actual: unknown, expected: unknown, path: string): string {
    const at = (detail: string): string => (detail && path ? `at ${path}: ${detail}` : detail);
    const numeric = compareNumbers(actual, expected);
    if (numeric !== undefined) return at(numeric);
    const unlike = (): string => at(`got ${native.show(actual)}, expected ${native.show(expected)}`);
    if (!isObject(actual) || !isObject(expected)) {
      return actual === expected || Object.is(actual, expected) ? "" : unlike();
    }
    const partners = met.get(actual) ?? new Set();
    if (partners.has(expected)) return "";
    met.set(actual, partners.add(expected));

    const [a, e] = [onHost(actual), onHost(expected)];
    const kind = kindOf(a);
    if (kind !== kindOf(e)) return unlike();
    if (Array.isArray(a) && Array.isArray(e)) {
      return a.length === e.length ? walkItems(a, e, path) : `${unlike()} (lengths ${a.length} and ${e.length})`;
    }
    if (kind === "Map" || kind === "Set") return sameMembers(contents(a) as unknown[], contents(e) as unknown[]) ? "" : unlike();
    if (contents(a) !== a) return walk(contents(a), contents(e), path) && unlike();
    if (kind !== "Object") return a === e ? "" : unlike();
    return walkFields(actual, expected, path);
  }

  function walkItems(actual: unknown[], expected: unknown[], path: string): string {
    for (let i = 0; i < actual.length; i++) {
      const found = walk(actual[i], expected[i], `${path}[${i}]`);
      if (found) return found;
    }
    return "";
  }

  function walkFields(actual: Record<string, unknown>, expected: Record<string, unknown>, path: string): string {
    for (const key of new Set([...Object.keys(expected), ...Object.keys(actual)])) {
      const place = path ? `${path}.${key}` : key;
      if (!(key in actual)) return `${place} is missing; expected ${native.show(expected[key])}`;
      if (!(key in expected)) return `${place} is not expected; got ${native.show(actual[key])}`;
      const found = walk(actual[key], expected[key], place);
      if (found) return found;
    }
    return "";
  }

  /** Pairs the members off in any order, trying the same order first. */
  function sameMembers(actual: unknown[], expected: unknown[]): boolean {
    const unpaired = new Set(expected);
    const pairOff = (member: unknown): boolean => {
      if (unpaired.delete(member)) return true;
      for (const other of unpaired) {
        if (!difference(member, other, compareNumbers)) return unpaired.delete(other);
      }
      return false;
    };
    return actual.length === expected.length && actual.every(pairOff);
  }

  return walk(actualRoot, expectedRoot, "");
}
