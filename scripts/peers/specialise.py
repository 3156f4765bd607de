"""The plain kernels of specialise.js in PyOpenCL."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array

from peer import median_ms, open_queue, report


def main(queue: cl.CommandQueue) -> None:
    sizes = json.loads(Path(__file__).with_suffix(".json").read_text())["gpu" if queue.device.type & cl.device_type.GPU else "cpu"]
    program = cl.Program(queue.context, Path(__file__).with_suffix(".cl").read_text()).build()
    buffers = [cl.array.to_device(queue, np.random.default_rng(seed).random(sizes["length"], np.float32)).data for seed in range(3)]

    def launch_all(kernel: cl.Kernel, launch: dict) -> None:
        for _ in range(sizes["calls"]):
            cl.enqueue_nd_range_kernel(queue, kernel, launch["global"], launch.get("local"))
        queue.finish()

    for name, launch in sizes["launches"].items():
        kernel = cl.Kernel(program, name)
        kernel.set_args(*buffers, np.int32(launch["n"]))
        report(name, "PyOpenCL", median_ms(partial(launch_all, kernel, launch)) * 1000 / sizes["calls"], "µs")


if __name__ == "__main__":
    main(open_queue())
