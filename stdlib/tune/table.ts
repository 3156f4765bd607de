import type { Candidate } from "kiln/tune";

/** Lays out results, which come fastest first, in aligned columns. */
export function tableOf(results: Candidate[], untried: number): string {
  const names = Object.keys(results[0].defines), fastest = results[0].ms ?? NaN;
  const rows = [
    [...names, "local", "ms", "vs best", "status"],
    ...results.map(({ defines, local, ms, status, problem }) => [
      ...names.map((name) => String(defines[name])),
      local?.join("x") ?? "-",
      ms?.toPrecision(4) ?? "-",
      ms === null ? "-" : `${(ms / fastest).toFixed(2)}x`,
      problem === undefined ? status : `${status}: ${problem.trim().split("\n")[0]}`,
    ]),
  ];
  const widths = rows[0].slice(0, -1).map((_, column) => rows.reduce((width, row) => Math.max(width, row[column].length), 0));
  const lines = rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  "));
  if (untried > 0) lines.push(`${untried} more left untried within the budget`);
  return lines.join("\n");
}
