"""Chains of small launches as CuPy's graph captured from one stream, and large kernels in PyOpenCL."""

from functools import partial
from pathlib import Path
from types import ModuleType

import numpy as np
import pyopencl as cl
import pyopencl.array

from peer import cupy_for, median_ms, open_queue, report

LAUNCHES, ITEMS, REPEATS = 1000, 1024, 31
CUDA_SAXPY = """
    extern "C" __global__ void saxpy(float *y, const float *x, float a) {
      size_t i = blockIdx.x * blockDim.x + threadIdx.x;
      y[i] += a * x[i];
    }"""


def measure_chains(cupy: ModuleType, chains: int, case: str) -> None:
    saxpy = cupy.RawKernel(CUDA_SAXPY, "saxpy")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.ones(ITEMS, np.float32)
        ys = [cupy.zeros(ITEMS, np.float32) for _ in range(chains)]
        saxpy.compile()
        stream.begin_capture()
        for i in range(LAUNCHES):
            saxpy((ITEMS // 256,), (256,), (ys[i % chains], x, np.float32(2)))
        graph = stream.end_capture()

        def replay() -> None:
            graph.launch()
            stream.synchronize()

        report(case, "CuPy, graph", median_ms(replay, REPEATS) * 1000 / LAUNCHES, "µs a launch")


def measure_large_kernels(queue: cl.CommandQueue) -> None:
    side, launches = (4096, 10) if queue.device.type & cl.device_type.GPU else (512, 2)
    program = cl.Program(queue.context, Path(__file__).with_suffix(".cl").read_text()).build()

    def filled(length: int, value: float) -> cl.Buffer:
        return cl.array.to_device(queue, np.full(length, value, np.float32)).data

    def launch_all(kernel: cl.Kernel) -> None:
        for _ in range(launches):
            cl.enqueue_nd_range_kernel(queue, kernel, (side, side), (16, 16))
        queue.finish()

    source, out, tile = filled(side * side, 0.5), filled(side * side, 0), cl.LocalMemory(4 * 256)
    extras = {"stencil": [], "filter": [filled(64, 1)], "matmul": [tile, tile], "waves": []}
    for name, extra in extras.items():
        kernel = cl.Kernel(program, name)
        kernel.set_args(out, source, np.int32(side), *extra)
        report(f"large kernel: {name}", "PyOpenCL", median_ms(partial(launch_all, kernel), 5) * 1000 / launches, "µs")


if __name__ == "__main__":
    device_queue = open_queue()
    if module := cupy_for(device_queue):
        measure_chains(module, 1, "one chain")
        measure_chains(module, 8, "8 chains")
    measure_large_kernels(device_queue)
