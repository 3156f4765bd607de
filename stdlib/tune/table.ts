import type { Candidate } from "kiln/tune";

/** Lays out results, which come fastest first, in aligned columns. */
export function tableOf(results: Candidate[], untried: number): string {
  const names = Object.keys(results[0].defines), fastest = results[0].ms ?? NaN;
  const rows = [
    [...names, "local", "ms", "interval", "vs best", "status"],
    ...results.map(({ defines, local, ms, interval, tie, status, problem }, row) => [
      ...names.map((name) => plain(String(defines[name]))),
      local?.join("x") ?? "-",
      ms?.toPrecision(4) ?? "-",
      interval?.map((end) => end.toPrecision(4)).join(" to ") ?? "-",
      ms === null ? "-" : `${(ms / fastest).toFixed(2)}x${tie && row > 0 ? " (tie)" : ""}`,
      problem === undefined ? status : `${status}: ${plain(problem.trim().split("\n")[0])}`,
    ]),
  ];
  const widths = rows[0].slice(0, -1).map((_, column) => rows.reduce((width, row) => Math.max(width, row[column].length), 0));
  const lines = rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  "));
  if (untried > 0) lines.push(`${untried} more left untried`);
  return lines.join("\n");
}

/** Names a candidate in a sentence, or gives "" if there is nothing to tell it by. */
export function nameOf({ defines, local }: Candidate): string {
  const parts = Object.entries(defines).map(([name, value]) => `${name}=${plain(String(value))}`);
  if (local) parts.push(`local ${local.join("x")}`);
  return parts.length > 0 ? ` (${parts.join(", ")})` : "";
}

/** Spells out control characters, which would break a row or command the terminal. */
function plain(text: string): string {
  return text.replace(/[^ -~\xa0-\uffff]/g, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`);
}
