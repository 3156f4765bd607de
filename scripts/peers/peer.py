"""Device choice, timing and reporting for the Python side of a benchmark. peer.js is its twin."""

import functools
import os
import statistics
import sys
import time
from collections.abc import Callable
from types import ModuleType

import pyopencl as cl


@functools.cache
def context_for(device: cl.Device) -> cl.Context:
    """Keeps the context alive, which a queue alone does not on Intel's runtime."""
    return cl.Context([device])


def open_queue(properties: int = 0) -> cl.CommandQueue:
    """Opens the device that Kiln would: a GPU if there is one, unless KILN_DEVICE is cpu."""
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    wanted = {"gpu": [cl.device_type.GPU], "cpu": [cl.device_type.CPU]}
    for kind in wanted.get(os.environ.get("KILN_DEVICE", ""), wanted["gpu"] + wanted["cpu"]):
        for device in devices:
            if device.type & kind:
                return cl.CommandQueue(context_for(device), properties=properties)
    sys.exit("no OpenCL device of that type")


def cupy_for(queue: cl.CommandQueue) -> ModuleType | None:
    """Returns CuPy if it is installed and the queue is on an NVIDIA GPU."""
    if "NVIDIA" not in queue.device.platform.name:
        return None
    try:
        import cupy
    except ImportError:
        print("CuPy is not installed: its rows are left out", file=sys.stderr)
        return None
    return cupy


def median_ms(work: Callable[[], object], repeats: int = 15) -> float:
    """Times work, which must wait for the device itself, after one run to warm up."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times)


def report(case: str, who: str, value: float, unit: str) -> None:
    print(case, who, value, unit, sep="\t", flush=True)
