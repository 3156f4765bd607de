// The chains of fusion.js as a C loop over kernels whose arguments are already set.
#include "peer.h"

enum { KERNELS = 8, BUFFERS = 3, PERIOD = KERNELS * BUFFERS, LAUNCHES = 1000, BODY = 4, PASSES = 1000, REPEATS = 15 };
static const char *names[KERNELS] = {"scaled", "saxpy", "product", "larger", "blend", "apart", "choose", "wrap"};

// read_source returns the text of the .cl file beside this one.
static const char *read_source(void) {
  static char text[1 << 16];
  FILE *file = fopen(__FILE__ "l", "r");
  check(!file || fread(text, 1, sizeof text - 1, file) == 0);
  fclose(file);
  return text;
}

// measure times the last launches of the chain, with whichever local size is fastest.
static void measure(const char *name, handle queue, handle *steps, int launches, int passes) {
  const size_t global = ITEMS;
  double best = 1e9, times[REPEATS + 1];
  for (size_t local = 256; local <= ITEMS; local *= 4) {
    for (int run = 0; run <= REPEATS; run++) {
      double start = now_us();
      for (int pass = 0; pass < passes; pass++) {
        for (int i = LAUNCHES - launches; i < LAUNCHES; i++) {
          check(clEnqueueNDRangeKernel(queue, steps[i % PERIOD], 1, NULL, &global, &local, 0, NULL, NULL));
        }
      }
      check(clFinish(queue));
      times[run] = (now_us() - start) / (launches * passes);
    }
    if (median(times, REPEATS) < best) best = median(times, REPEATS);
  }
  printf("%s\tC loop\t%g\tµs a step\n", name, best);
}

int main(void) {
  handle context, queue, program = open_program(read_source(), &context, &queue), buffers[BUFFERS], steps[PERIOD];
  const float a = 0.375f;
  for (int i = 0; i < BUFFERS; i++) buffers[i] = ones(context);
  for (int i = 0; i < PERIOD; i++) {
    steps[i] = clCreateKernel(program, names[i % KERNELS], NULL);
    check(clSetKernelArg(steps[i], 0, sizeof(handle), &buffers[i % BUFFERS]));
    check(clSetKernelArg(steps[i], 1, sizeof(handle), &buffers[(i + 2) % BUFFERS]));
    check(clSetKernelArg(steps[i], 2, sizeof a, &a));
  }
  measure("chain of 1,000", queue, steps, LAUNCHES, 1);
  measure("1,000 passes of 4", queue, steps, BODY, PASSES);
}
