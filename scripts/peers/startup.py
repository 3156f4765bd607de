"""A one-kernel script as a whole process with warm caches, and the part that loads its program."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from peer import report

HERE = Path(__file__).resolve().parent
WARM_UPS, REPEATS = 2, 9
SIDES = {
    "Kiln": [os.environ["KILN"], "run", str(HERE / "startup/one_kernel.js")],
    "PyOpenCL": [sys.executable, str(HERE / "startup/one_kernel.py")],
}


def run(command: list[str], bytecode: str) -> tuple[float, float]:
    """Returns the milliseconds of the whole process and of loading the program."""
    env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": bytecode}
    env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(HERE), env.get("PYTHONPATH")]))
    start = time.perf_counter()
    loading = float(subprocess.check_output(command, env=env))
    return (time.perf_counter() - start) * 1000, loading


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        rounds = [{who: run(command, folder) for who, command in SIDES.items()} for _ in range(WARM_UPS + REPEATS)]
    for column, case in enumerate(["whole process", "cached program"]):
        for who in SIDES:
            report(case, who, statistics.median(times[who][column] for times in rounds[WARM_UPS:]), "ms")
