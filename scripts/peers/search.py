"""How far Kernel Tuner gets in a few seconds, without checking answers. search.js is the twin."""

import sys
import time
from pathlib import Path

import numpy as np
import pyopencl as cl

from peer import cupy_for, open_queue, report

try:
    from kernel_tuner import tune_kernel
except ImportError:
    print("Kernel Tuner is not installed: its rows are left out", file=sys.stderr)
    sys.exit()

SECONDS = 4
QUEUE = open_queue()
N = 4096 if QUEUE.device.type & cl.device_type.GPU else 1024
PLATFORM = QUEUE.device.platform
if cupy_for(QUEUE):
    WHERE = {"lang": "cupy"}
else:
    WHERE = {"lang": "OpenCL", "platform": cl.get_platforms().index(PLATFORM), "device": PLATFORM.get_devices().index(QUEUE.device)}

source = Path(__file__).with_suffix(".cl").read_text() + f"\nenum {{ run = {time.time_ns() % 10**9} }};"
arguments = [np.zeros(N * N, np.float32), np.ones((N + 8) ** 2, np.float32), np.int32(N)]
space = {"block_size_x": [8, 16, 32, 64, 128], "block_size_y": [1, 2, 4, 8], "tile_x": [1, 2, 4, 8], "tile_y": [1, 2, 4, 8]}
start = time.perf_counter()
results, _ = tune_kernel(
    "blur", source, (N, N), arguments, space, grid_div_x=["block_size_x", "tile_x"], grid_div_y=["block_size_y", "tile_y"],
    strategy="adaptive_tabu_greywolf", strategy_options={"time_limit": SECONDS}, quiet=True, **WHERE,
)
elapsed = time.perf_counter() - start
times = {tuple(result[name] for name in space): result.get("time") for result in results}
report("candidates tried, of 320", "Kernel Tuner", len(times) / elapsed, "candidates/s")
report(f"the best found in {SECONDS} s", "Kernel Tuner", min(ms for ms in times.values() if isinstance(ms, float | np.floating)), "ms")
