"""How soon the prompt appears, and what a launch costs from a script, the REPL and Go.

The Go side is built with `go`, unless KILN_EMBEDDED names a binary built from interfaces/main.go.
"""

import os
import pty
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Callable
from pathlib import Path

from peer import report

HERE = Path(__file__).resolve().parent
KILN = os.environ["KILN"]
SCRIPT = str(HERE / "interfaces/launch.js")
MEDIAN = rb"median=([0-9.]+);"
WARM_UPS, REPEATS = 2, 9


def read_until(terminal: int, pattern: bytes) -> re.Match[bytes]:
    seen = b""
    while not (match := re.search(pattern, seen)):
        seen += os.read(terminal, 4096)
    return match


def converse(command: list[str], prompt: bytes, keys: str = "", answer: bytes = b"") -> tuple[float, re.Match[bytes]]:
    """Runs a command on a terminal. Returns the milliseconds until its prompt, and its answer to keys."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (24, 200))
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        read_until(ours, prompt)
        elapsed = (time.perf_counter() - start) * 1000
        os.write(ours, keys.encode())
        match = read_until(ours, answer)
        process.kill()
    os.close(ours)
    return elapsed, match


def kiln_prompt() -> float:
    """Waits for a first result too, since Kiln opens the device while its prompt is up."""
    return converse([KILN], b"kiln> ", "6 * 7\r", b"42")[0]


def until_device(command: list[str], prompt: bytes, keys: str) -> float:
    start = time.perf_counter()
    converse(command, prompt, keys, rb"units=\d")
    return (time.perf_counter() - start) * 1000


def printed(command: list[str]) -> float:
    return float(re.findall(MEDIAN, subprocess.check_output(command))[0])


def compare(case: str, unit: str, sides: dict[str, Callable[[], float]]) -> None:
    rounds = [{who: measure() for who, measure in sides.items()} for _ in range(WARM_UPS + REPEATS)]
    for who in sides:
        report(case, who, statistics.median(values[who] for values in rounds[WARM_UPS:]), unit)


def embedding_program(scratch: str) -> str | None:
    if "KILN_EMBEDDED" in os.environ:
        return os.environ["KILN_EMBEDDED"]
    if not shutil.which("go") or not (HERE / "interfaces/main.go").exists():
        print("Go or Kiln's source is missing: the Go API's row is left out", file=sys.stderr)
        return None
    subprocess.run(["go", "build", "-o", scratch + "/embedded", "./interfaces"], cwd=HERE, check=True)
    return scratch + "/embedded"


def main(scratch: str) -> None:
    os.environ.update(TERM="xterm", KILN_HISTORY="", PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=scratch)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(HERE), os.environ.get("PYTHONPATH")]))
    python = [sys.executable, "-i", "-c", "import pyopencl"]
    compare("prompt", "ms", {"Kiln": kiln_prompt, "Python with PyOpenCL": lambda: converse(python, b">>> ")[0]})
    compare("first answer from the device", "ms", {
        "Kiln": lambda: until_device([KILN], b"kiln> ", "`units=${gpu.info.computeUnits}`\r"),
        "Python with PyOpenCL": lambda: until_device(
            python, b">>> ", "import peer; f'units={peer.open_queue().device.max_compute_units}'\n"),
    })
    sides = {
        "Kiln, script": lambda: printed([KILN, SCRIPT]),
        "Kiln, REPL": lambda: float(converse([KILN], b"kiln> ", f".load {SCRIPT}\r", MEDIAN)[1][1]),
    }
    if embedded := embedding_program(scratch):
        sides["Kiln, Go API"] = lambda: printed([embedded])
    compare("launch", "µs", sides)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
