// The loops of loops.js in C: the host reads the flag before each pass, or sets the index.
#include "peer.h"

int clEnqueueReadBuffer(handle, handle, uint32_t, size_t, size_t, void *, uint32_t, void *, void *);
int clEnqueueWriteBuffer(handle, handle, uint32_t, size_t, size_t, const void *, uint32_t, void *, void *);

enum { PASSES = 1000, LENGTH = 4096, REPEATS = 7 };

static handle kernel_with(handle program, const char *name, handle first, handle second) {
  handle kernel = clCreateKernel(program, name, NULL);
  check(clSetKernelArg(kernel, 0, sizeof first, &first));
  if (second) check(clSetKernelArg(kernel, 1, sizeof second, &second));
  return kernel;
}

static void launch(handle queue, handle kernel, size_t items) {
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
}

int main(void) {
  static char text[4096];
  static float zeros[LENGTH];
  FILE *file = fopen(__FILE__ "l", "r");
  check(!file || !fread(text, 1, sizeof text - 1, file));
  handle context, queue, program = open_program(text, &context, &queue), data[4], blends[3];
  for (int i = 0; i < 4; i++) data[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
  for (int i = 0; i < 3; i++) blends[i] = kernel_with(program, "blend", data[(i + 1) % 3], data[i]);
  handle flag = data[3], count_down = kernel_with(program, "count_down", flag, NULL), excite = kernel_with(program, "excite", data[0], NULL);

  double tested[REPEATS + 1], counted[REPEATS + 1];
  for (int run = 0; run <= REPEATS; run++) {
    double start = now_us();
    int left = PASSES;
    check(clEnqueueWriteBuffer(queue, flag, 1, 0, sizeof left, &left, 0, NULL, NULL));
    while (left) {
      for (int i = 0; i < 3; i++) launch(queue, blends[i], LENGTH);
      launch(queue, count_down, 1);
      check(clEnqueueReadBuffer(queue, flag, 1, 0, sizeof left, &left, 0, NULL, NULL));
    }
    tested[run] = (now_us() - start) / PASSES;
    start = now_us();
    for (int step = 0; step < PASSES; step++) {
      check(clSetKernelArg(excite, 1, sizeof step, &step));
      launch(queue, excite, LENGTH);
    }
    check(clFinish(queue));
    counted[run] = (now_us() - start) / PASSES;
  }
  printf("four kernels until a flag falls\tC loop\t%g\tµs a pass\n", median(tested, REPEATS));
  printf("one kernel that takes the index\tC loop\t%g\tµs a pass\n", median(counted, REPEATS));
}
