"""Loops in CuPy: a host that reads the flag after each pass, and CUDA's bare conditional node."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from peer import cupy_for, median_ms, open_queue, report

PASSES, ITEMS, REPEATS, SIDE = 1000, 4096, 5, 256
SOURCE = r"""
extern "C" {
__device__ void cudaGraphSetConditional(unsigned long long, unsigned);
#define ITEM (blockIdx.x * blockDim.x + threadIdx.x)
__global__ void blend(float *to, const float *from) { to[ITEM] = 0.5f * (to[ITEM] + from[ITEM ^ 1]); }
__global__ void count_down(int *left, unsigned long long handle) {
  int now = --*left;
  if (handle) cudaGraphSetConditional(handle, now > 0);
}

// Conjugate gradients, fused by hand. sums holds the norm, the curvature and the next norm.
__device__ void add_to(float *total, float value) {
  __shared__ float warps[8];
  for (int step = 16; step; step /= 2) value += __shfl_down_sync(~0u, value, step);
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = value;
  __syncthreads();
  if (threadIdx.x) return;
  for (int warp = 1; warp < 8; warp++) value += warps[warp];
  atomicAdd(total, value);
}
__global__ void apply(float *product, const float *u, float *sums) {
  int i = ITEM, x = threadIdx.x, y = blockIdx.x;
  product[i] = 4 * u[i] - (x > 0 ? u[i - 1] : 0) - (x < 255 ? u[i + 1] : 0) - (y > 0 ? u[i - 256] : 0) - (y < 255 ? u[i + 256] : 0);
  add_to(sums + 1, product[i] * u[i]);
}
__global__ void advance(float *x, float *residual, const float *direction, const float *product, float *sums) {
  float step = sums[0] / sums[1], left = residual[ITEM] -= step * product[ITEM];
  x[ITEM] += step * direction[ITEM];
  add_to(sums + 2, left * left);
}
__global__ void turn(float *direction, const float *residual, const float *sums) {
  direction[ITEM] = residual[ITEM] + sums[2] / sums[0] * direction[ITEM];
}
__global__ void shift(float *sums) { sums[0] = sums[2], sums[1] = sums[2] = 0; }
}"""


def captured(stream: Any, issue: Callable[[], object]) -> Any:
    stream.begin_capture()
    issue()
    return stream.end_capture()


def as_conditional_node(stream: Any, body: Callable[[int], object]) -> Callable[[], object]:
    from cuda.bindings import driver

    def ok(result: tuple[Any, ...]) -> Any:
        assert result[0] == driver.CUresult.CUDA_SUCCESS, result
        return result[-1]

    graph, context = ok(driver.cuGraphCreate(0)), ok(driver.cuCtxGetCurrent())
    handle, node = ok(driver.cuGraphConditionalHandleCreate(graph, context, 1, 1)), driver.CUgraphNodeParams()
    node.type = driver.CUgraphNodeType.CU_GRAPH_NODE_TYPE_CONDITIONAL
    node.conditional.type = driver.CUgraphConditionalNodeType.CU_GRAPH_COND_TYPE_WHILE
    node.conditional.handle, node.conditional.ctx, node.conditional.size = handle, context, 1
    ok(driver.cuGraphAddNode(graph, None, None, 0, node))
    relaxed = driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED
    ok(driver.cuStreamBeginCaptureToGraph(stream.ptr, node.conditional.phGraph_out[0], None, None, 0, relaxed))
    body(int(handle))
    ok(driver.cuStreamEndCapture(stream.ptr))
    ready = ok(driver.cuGraphInstantiate(graph, 0))
    return lambda: ok(driver.cuGraphLaunch(ready, stream.ptr))


def four_kernels(cupy: ModuleType, stream: Any, module: Any) -> None:
    blend, count_down = module.get_function("blend"), module.get_function("count_down")
    a, b, c = (cupy.full(ITEMS, value, np.float32) for value in (1, 2, 3))
    left = cupy.zeros(1, np.int32)

    def body(handle: int) -> None:
        for pair in (b, a), (c, b), (a, c):
            blend((ITEMS // 256,), (256,), pair)
        count_down((1,), (1,), (left, np.uint64(handle)))

    step, node = captured(stream, lambda: body(0)), as_conditional_node(stream, body)

    def by_host() -> None:
        left.fill(PASSES)
        while left.get()[0]:
            step.launch()

    def by_node() -> None:
        left.fill(PASSES)
        node()
        assert left.get()[0] == 0

    for who, loop in ("CuPy, the host reads the flag", by_host), ("CUDA's conditional node", by_node):
        report("four kernels until a flag falls", who, median_ms(loop, REPEATS) * 1000 / PASSES, "µs a pass")


def conjugate_gradients(cupy: ModuleType, stream: Any, module: Any) -> None:
    x, residual, direction, product = (cupy.zeros(SIDE * SIDE, np.float32) for _ in range(4))
    sums, grid, iterations = cupy.zeros(3, np.float32), ((SIDE,), (SIDE,)), [0]

    def body() -> None:
        module.get_function("apply")(*grid, (product, direction, sums))
        module.get_function("advance")(*grid, (x, residual, direction, product, sums))
        module.get_function("turn")(*grid, (direction, residual, sums))
        module.get_function("shift")((1,), (1,), (sums,))

    body()
    step = captured(stream, body)

    def solve() -> None:
        for array, value in (x, 0), (residual, 1), (direction, 1):
            array.fill(value)
        sums.set(np.array([SIDE * SIDE, 0, 0], np.float32))
        iterations[0] = 0
        while sums.get()[0] > 1e-12 * SIDE * SIDE and iterations[0] < 10 * SIDE:
            step.launch()
            iterations[0] += 1

    elapsed = median_ms(solve, REPEATS)
    report("conjugate gradients, 256x256", "CuPy, a graph of raw kernels", elapsed * 1000 / iterations[0], "µs a pass")


if __name__ == "__main__" and (found := cupy_for(open_queue())):
    with found.cuda.Stream(non_blocking=True) as current:
        for measure in four_kernels, conjugate_gradients:
            measure(found, current, found.RawModule(code=SOURCE))
