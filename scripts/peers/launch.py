"""The cost of a launch in PyOpenCL and CuPy: 1,000 dependent launches of 1,024 items, and a wait."""

from collections.abc import Callable
from types import ModuleType

import numpy as np
import pyopencl as cl
import pyopencl.array

from peer import cupy_for, median_ms, open_queue, report

LAUNCHES, ITEMS, REPEATS = 1000, 1024, 31
SCALE = np.float32(2)


def measure(case: str, who: str, work: Callable[[], None]) -> None:
    report(case, who, median_ms(work, REPEATS) * 1000 / LAUNCHES, "µs a launch")


def measure_pyopencl(queue: cl.CommandQueue) -> None:
    program = cl.Program(queue.context, """
        kernel void saxpy(global float *y, global const float *x, float a) {
          size_t i = get_global_id(0);
          y[i] += a * x[i];
        }""").build()
    x, y = (cl.array.to_device(queue, np.ones(ITEMS, np.float32)).data for _ in range(2))
    plain, typed = cl.Kernel(program, "saxpy"), cl.Kernel(program, "saxpy")
    typed.set_scalar_arg_dtypes([None, None, np.float32])
    size = (ITEMS,)

    def call(kernel: cl.Kernel, scale: float) -> None:
        for _ in range(LAUNCHES):
            kernel(queue, size, None, y, x, scale)
        queue.finish()

    def enqueue() -> None:
        enqueue_kernel = cl.enqueue_nd_range_kernel
        for _ in range(LAUNCHES):
            enqueue_kernel(queue, typed, size, None)
        queue.finish()

    measure("immediate", "PyOpenCL, plain call", lambda: call(plain, SCALE))
    measure("immediate", "PyOpenCL, typed call", lambda: call(typed, 2.0))
    measure("replay", "PyOpenCL, enqueue only", enqueue)


def measure_cupy(cupy: ModuleType) -> None:
    saxpy = cupy.RawKernel("""
        extern "C" __global__ void saxpy(float *y, const float *x, float a) {
          size_t i = blockIdx.x * blockDim.x + threadIdx.x;
          y[i] += a * x[i];
        }""", "saxpy")
    grid, block = (ITEMS // 256,), (256,)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        args = (cupy.zeros(ITEMS, np.float32), cupy.ones(ITEMS, np.float32), SCALE)

        def launch_all() -> None:
            for _ in range(LAUNCHES):
                saxpy(grid, block, args)

        def and_wait(work: Callable[[], None]) -> None:
            work()
            stream.synchronize()

        measure("immediate", "CuPy, RawKernel", lambda: and_wait(launch_all))
        stream.begin_capture()
        launch_all()
        graph = stream.end_capture()
        measure("replay", "CuPy, graph", lambda: and_wait(graph.launch))


if __name__ == "__main__":
    device_queue = open_queue()
    measure_pyopencl(device_queue)
    if module := cupy_for(device_queue):
        measure_cupy(module)
