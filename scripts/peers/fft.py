"""Fourier transforms in CuPy on an NVIDIA GPU, and in NumPy on a CPU. fft.js is the twin."""

import functools
import json
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyopencl as cl

from peer import cupy_for, median_ms, open_queue, report

QUEUE = open_queue()
ON_GPU = bool(QUEUE.device.type & cl.device_type.GPU)
POINTS, CALLS, SIDES = (2**24, 10, (1024, 4096)) if ON_GPU else (2**21, 1, (1024,))
CUPY = cupy_for(QUEUE)
xp = CUPY or np


def measure(case: str, call: Callable[[], object], calls: int = CALLS) -> None:
    def work() -> None:
        for _ in range(calls):
            call()
        if CUPY:
            CUPY.cuda.Device().synchronize()

    report(case, "CuPy" if CUPY else "NumPy", median_ms(work, 5) * 1000 / calls, "µs")


def noise(shape: list[int], dtype: str) -> np.ndarray:
    real = np.finfo(dtype).dtype
    count = math.prod(shape) * np.dtype(dtype).itemsize // real.itemsize
    return xp.random.default_rng(1).random(count, real).view(dtype).reshape(shape).copy()  # CuPy would copy a view at each call


def convolve(picture: np.ndarray, response: np.ndarray) -> np.ndarray:
    return xp.fft.ifft2(xp.fft.fft2(picture) * response)


def main() -> None:
    for case in json.loads(Path(__file__).with_suffix(".json").read_text()):
        name, shape, precision = case["name"], case["shape"], case["type"]
        batch = max(1, POINTS // math.prod(shape))
        stored = [batch, *shape]
        if name == "irfft":
            stored[-1] = shape[-1] // 2 + 1
        x = noise(stored, "float32" if name == "rfft" else "complex128" if precision == "double" else "complex64")
        call = functools.partial(getattr(xp.fft, name), x)  # along one axis, CuPy's fftn would copy first
        if len(shape) > 1:
            call = functools.partial(getattr(xp.fft, name + "n"), x, axes=tuple(range(1, len(stored))))
        measure(f"{name} {precision} {batch} of {'x'.join(map(str, shape))}", call)
    for side in SIDES:
        planes = (noise([side, side], "complex64") for _ in range(2))
        measure(f"recorded convolution {side}x{side}", functools.partial(convolve, *planes))
    measure("one fft of 1024", functools.partial(xp.fft.fft, noise([1024], "complex64")), 1000)


if __name__ == "__main__":
    main()
