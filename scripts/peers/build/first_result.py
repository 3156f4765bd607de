"""first_result.js in PyOpenCL."""

import sys
import time
from pathlib import Path

import numpy as np
import pyopencl as cl

from peer import open_queue

queue = open_queue()
result = np.zeros(64, np.float32)
out = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=result)

start = time.perf_counter()
cl.Program(queue.context, Path(sys.argv[1]).read_text()).build().first(queue, (64,), (64,), out)
cl.enqueue_copy(queue, result, out)
assert result[0] == 1
print((time.perf_counter() - start) * 1000)
