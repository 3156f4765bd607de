"""How often kiln bench --baseline raises a false alarm or misses a 5% slowdown, and how soon it settles.

Every run is a process of its own, held against a different earlier one.
"""

import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from peer import report

SCRIPT = Path(__file__).resolve().parent / "regression/steady.js"
UNCHANGED_RUNS, SLOWED_RUNS = 20, 10

Result = dict[str, Any]


def run(output: Path, baseline: Path | None, scale: float) -> list[Result]:
    comparing = ["--baseline", str(baseline)] if baseline else []
    command = [os.environ["KILN"], "bench", "--json", str(output), *comparing, str(SCRIPT), str(scale)]
    done = subprocess.run(command, capture_output=True, text=True)
    if not output.exists():
        raise SystemExit(done.stderr)
    return json.loads(output.read_text())["results"]


def summarize(unchanged: list[Result], slowed: list[Result]) -> None:
    def flagged(results: list[Result]) -> int:
        return sum(result["baseline"]["verdict"] == "slower" for result in results)

    for figure, value, unit in [
        ("time", statistics.median(result["device"]["median"] for result in unchanged) / 1000, "µs"),
        ("false alarms", flagged(unchanged), f"of {len(unchanged)}"),
        ("largest drift", 100 * max(abs(result["baseline"]["change"]) for result in unchanged), "%"),
        ("5% slowdowns caught", flagged(slowed), f"of {len(slowed)}"),
        ("slowdown seen", 100 * statistics.median(result["baseline"]["change"] for result in slowed), "%"),
        ("settled", sum(result.get("settled", False) for result in unchanged), f"of {len(unchanged)}"),
        ("longest time to settle", max(result["seconds"] for result in unchanged), "s"),
    ]:
        report(f"{unchanged[0]['name']}: {figure}", "Kiln", value, unit)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        saved = [Path(folder, f"{index}.json") for index in range(UNCHANGED_RUNS + 1)]
        run(saved[0], None, 1)
        unchanged_runs = [run(output, baseline, 1) for baseline, output in zip(saved, saved[1:])]
        slowed_runs = [run(baseline.with_stem(f"slow{baseline.stem}"), baseline, 1.05) for baseline in saved[:SLOWED_RUNS]]
    for unchanged_case, slowed_case in zip(zip(*unchanged_runs), zip(*slowed_runs)):
        summarize(list(unchanged_case), list(slowed_case))
