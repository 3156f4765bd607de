"""The element-wise kernels of fusion.js in PyOpenCL, and as CuPy's graphs."""

from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import numpy as np
import pyopencl as cl
import pyopencl.array

from peer import cupy_for, median_ms, open_queue, report

SOURCE = Path(__file__).with_suffix(".cl").read_text()
NAMES = ["scaled", "saxpy", "product", "larger", "blend", "apart", "choose", "wrap"]
ITEMS, LAUNCHES, BODY, PASSES, REPEATS, A = 1024, 1000, 4, 1000, 15, np.float32(0.375)

# A kernel's name, and which of three buffers it writes and reads.
Step = tuple[str, int, int]
CHAIN = [(NAMES[i % len(NAMES)], i % 3, (i + 2) % 3) for i in range(LAUNCHES)]
SMALL = {"chain of 1,000": (CHAIN, 1), "1,000 passes of 4": (CHAIN[-BODY:], PASSES)}
LARGE = [("scaled", 0, 1), ("saxpy", 0, 2), ("product", 0, 1), ("larger", 0, 2)]


def random(length: int) -> np.ndarray:
    return np.random.default_rng().random(length, np.float32)


def repeated_ms(call: Callable[[], object], times: int, wait: Callable[[], object]) -> float:
    """Returns the time of one call among several, with a wait after them."""
    def work() -> None:
        for _ in range(times):
            call()
        wait()

    return median_ms(work, REPEATS) / times


def measure_pyopencl(queue: cl.CommandQueue, length: int, calls: int) -> None:
    program = cl.Program(queue.context, SOURCE).build()

    def launcher(steps: list[Step], arrays: list[cl.array.Array]) -> Callable[[], None]:
        """Sets the arguments beforehand, which leaves only the enqueueing."""
        kernels = {step: cl.Kernel(program, step[0]) for step in set(steps)}
        for (_, y, x), kernel in kernels.items():
            kernel.set_args(arrays[y].data, arrays[x].data, A)
        in_order, size, enqueue = [kernels[step] for step in steps], arrays[0].shape, cl.enqueue_nd_range_kernel

        def launch_all() -> None:
            for kernel in in_order:
                enqueue(queue, kernel, size, None)

        return launch_all

    small, large = ([cl.array.to_device(queue, random(n)) for _ in range(3)] for n in (ITEMS, length))
    for case, (steps, times) in SMALL.items():
        report(case, "PyOpenCL", repeated_ms(launcher(steps, small), times, queue.finish) * 1000 / len(steps), "µs a step")
    report("four large kernels", "PyOpenCL", 3 * large[0].nbytes / repeated_ms(launcher(LARGE, large), calls, queue.finish) / 1e6, "GB/s")
    scale = launcher(LARGE[:1], large)
    report("kernel, then sum", "PyOpenCL", repeated_ms(lambda: (scale(), cl.array.sum(large[0])), calls, queue.finish) * 1000, "µs")


def measure_cupy(cupy: ModuleType, length: int, calls: int) -> None:
    source = SOURCE.replace("global ", "").replace("kernel void", 'extern "C" __global__ void')
    module = cupy.RawModule(code=source.replace("get_global_id(0)", "blockIdx.x * blockDim.x + threadIdx.x"))
    kernels = {name: module.get_function(name) for name in NAMES}
    with cupy.cuda.Stream(non_blocking=True) as stream:
        def graph(steps: list[Step], arrays: list) -> Callable[[], None]:
            stream.begin_capture()
            for name, y, x in steps:
                kernels[name]((arrays[0].size // 256,), (256,), (arrays[y], arrays[x], A))
            return stream.end_capture().launch

        small, large = ([cupy.asarray(random(n)) for _ in range(3)] for n in (ITEMS, length))
        wait = stream.synchronize
        wait()
        for case, (steps, times) in SMALL.items():
            report(case, "CuPy", repeated_ms(graph(steps, small), times, wait) * 1000 / len(steps), "µs a step")
        report("four large kernels", "CuPy", 3 * large[0].nbytes / repeated_ms(graph(LARGE, large), calls, wait) / 1e6, "GB/s")
        scale = graph(LARGE[:1], large)
        report("kernel, then sum", "CuPy", repeated_ms(lambda: (scale(), large[0].sum()), calls, wait) * 1000, "µs")


if __name__ == "__main__":
    device_queue = open_queue()
    sizes = (2**26, 10) if device_queue.device.type & cl.device_type.GPU else (2**23, 1)
    measure_pyopencl(device_queue, *sizes)
    if cupy_module := cupy_for(device_queue):
        measure_cupy(cupy_module, *sizes)
