"""one_kernel.js in PyOpenCL."""

import time

import numpy as np
import pyopencl as cl

from peer import open_queue

queue = open_queue()
result = np.zeros(1024, np.float32)
x = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.ones(1024, np.float32))
y = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=result)

start = time.perf_counter()
saxpy = cl.Program(queue.context, """
  kernel void saxpy(global float *y, global const float *x, float a) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
  }""").build().saxpy
print((time.perf_counter() - start) * 1000)

saxpy(queue, (1024,), None, y, x, np.float32(2))
cl.enqueue_copy(queue, result, y)
assert result[0] == 2
