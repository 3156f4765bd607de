"""Reductions along axes, masks and indices: in CuPy on a GPU, and in NumPy on a CPU. axes.js is the twin."""

import math
from collections.abc import Callable
from functools import partial
from types import ModuleType

import numpy as np
import pyopencl as cl

from peer import cupy_for, median_ms, open_queue, report


def measure_all(xp: ModuleType, who: str, wait: Callable[[], None], on_gpu: bool) -> None:
    length = 1 << 26 if on_gpu else 1 << 24
    generator = np.random.default_rng(1)
    flat = xp.asarray(generator.random(length, np.float32))

    def measure(case: str, call: Callable[[], object]) -> None:
        def work(calls: int) -> None:
            for _ in range(calls):
                call()
            wait()

        # Short calls are timed ten at a time, like Kiln's, which hides their launches.
        calls = 10 if median_ms(partial(work, 1), 1) < 1 else 1
        report(case, who, median_ms(partial(work, calls), 3) * 1000 / calls, "µs")

    def shaped(*shape: int) -> np.ndarray:
        return flat[: math.prod(shape)].reshape(shape)

    spare = xp.zeros_like(flat)
    measure("copy", lambda: xp.copyto(spare, flat))
    measure("mask half", lambda: flat[flat > 0.5])
    for width in (3, 8, 100, 8192 if on_gpu else 4096, 50257, length // 8):
        x = shaped(length // width, width)
        for axis in (0, 1):
            for name in ("sum", "max", "argmin", "std"):
                measure(f"{name} axis {axis}, {len(x)} x {width}", partial(getattr(x, name), axis))
    images, rows, small = shaped(length >> 18, 64, 64, 64), shaped(length >> 8, 256), shaped(length >> 8, 4, 4)
    measure("mean of each channel", lambda: images.mean((0, 2, 3)))
    measure("scan axis 0", lambda: rows.cumsum(0))
    measure("scan axis 1", lambda: rows.cumsum(1))
    measure("argsort rows of 256", lambda: rows.argsort(1, kind="stable"))
    measure("matmul of 4 x 4 matrices", lambda: small @ small)
    values, anywhere = shaped(length // 4), xp.asarray(generator.integers(0, length, length // 4, np.int32))
    few = anywhere & 255
    measure("take", lambda: flat[anywhere])
    measure("scatterAdd anywhere", lambda: xp.add.at(spare, anywhere, values))
    measure("scatterAdd to 256 places", lambda: xp.add.at(spare, few, values))


if __name__ == "__main__":
    queue = open_queue()
    if cupy := cupy_for(queue):
        measure_all(cupy, "CuPy", cupy.cuda.Device().synchronize, True)
    elif queue.device.type & cl.device_type.CPU:
        measure_all(np, "NumPy", lambda: None, False)
