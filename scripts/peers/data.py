"""The twin of data.js. Each load of a .npy file has a process of its own, so that no side reuses memory."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
from peer import median_ms, open_queue, report

HERE = Path(__file__).resolve().parent
LOADS = 3


def load_once(path: str, how: str) -> None:
    queue = open_queue()
    cl_array.to_device(queue, np.zeros(1, np.float32)).get()
    start = time.perf_counter()
    on_device = cl_array.to_device(queue, np.load(path, mmap_mode="r" if how == "mapped" else None))
    queue.finish()
    who = f"NumPy ({how}) + PyOpenCL"
    report("load a 1 GiB .npy", who, (time.perf_counter() - start) * 1000, "ms")
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    report("load a 1 GiB .npy, peak host memory", who, int(peak[0]) / 1024 if peak else float("nan"), "MiB")
    assert on_device[-1:].get()[0] == 1


def load_on_each_side() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/ones.npy"
        np.save(path, np.ones(1 << 28, np.float32))
        sides = [
            [os.environ["KILN"], "run", str(HERE / "data.js"), path],
            [sys.executable, __file__, path, "read"],
            [sys.executable, __file__, path, "mapped"],
        ]
        for command in sides * LOADS:
            subprocess.run(command, check=True)


def table(queue: cl.CommandQueue, folder: str, megabytes: int, style: str, cell_bytes: float) -> None:
    """NumPy saves in the style that it loads, with no wait for the disk."""
    path, name = f"{folder}/table.csv", f"{megabytes} MB of CSV ({style})"
    values = np.random.default_rng(1).normal(size=(int(megabytes * 1e6 / cell_bytes / 10), 10)) * 100
    np.savetxt(path, values, style, ",")
    values = np.loadtxt(path, delimiter=",")
    np.save(f"{path}.npy", values)
    subprocess.run([os.environ["KILN"], "run", str(HERE / "data.js"), path, name], check=True)
    on_device = cl_array.to_device(queue, values)
    report(f"load {name}", "numpy.loadtxt", median_ms(lambda: cl_array.to_device(queue, np.loadtxt(path, delimiter=",")), 3), "ms")
    report(f"save {name}", "numpy.savetxt", median_ms(lambda: np.savetxt(f"{path}.out", on_device.get(), style, ","), 3), "ms")


def tables(queue: cl.CommandQueue) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for megabytes in (10, 100):
            table(queue, folder, megabytes, "%.17g", 19.4)
            table(queue, folder, megabytes, "%.4f", 8.7)


def load_program(queue: cl.CommandQueue) -> None:
    def load() -> cl.Kernel:
        return cl.Program(queue.context, (HERE.parent / "matmul.cl").read_text()).build("-DTILE=16").tiled

    report("load a cached program", "PyOpenCL", median_ms(load), "ms")


def compare(queue: cl.CommandQueue) -> None:
    expected = np.ones(10_000_000, np.float32)
    actual = np.full(expected.size, 1.000001, np.float32)
    on_device = cl_array.to_device(queue, actual)
    report("compare 10M floats", "numpy.allclose", median_ms(lambda: np.allclose(actual, expected)), "ms")
    fetched = median_ms(lambda: np.allclose(on_device.get(), expected))
    report("compare 10M floats, one side on the device", "numpy.allclose", fetched, "ms")


if len(sys.argv) > 1:
    load_once(*sys.argv[1:])
else:
    shared_queue = open_queue()
    load_program(shared_queue)
    compare(shared_queue)
    tables(shared_queue)
    load_on_each_side()
