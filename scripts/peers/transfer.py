"""Writes and reads of an ordinary NumPy array in PyOpenCL, and the read of one number."""

import numpy as np
import pyopencl as cl

from peer import median_ms, open_queue, report

READS = 1000


def measure_rates(queue: cl.CommandQueue, mebibytes: int) -> None:
    data = np.ones(mebibytes << 18, np.float32)
    into = np.empty_like(data)
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, data.nbytes)

    def write() -> None:
        cl.enqueue_copy(queue, buffer, data)
        queue.finish()

    def read() -> None:
        cl.enqueue_copy(queue, into, buffer)

    for name, work in (("write", write), ("read", read)):
        report(f"{name} {mebibytes} MiB", "PyOpenCL", data.nbytes / 1e6 / median_ms(work), "GB/s")


def measure_small_read(queue: cl.CommandQueue) -> None:
    number = np.zeros(1, np.float32)
    buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=number)

    def read_all() -> None:
        for _ in range(READS):
            cl.enqueue_copy(queue, number, buffer)

    report("read 4 bytes", "PyOpenCL", median_ms(read_all) * 1000 / READS, "µs")


if __name__ == "__main__":
    device_queue = open_queue()
    for size in (256, 16, 1):
        measure_rates(device_queue, size)
    measure_small_read(device_queue)
