// A C loop of 100 launches in which one has a scalar that changes every time round.
#include "peer.h"

enum { COMMANDS = 100, REPLAYS = 100, REPEATS = 11 };

int main(void) {
  handle queue, kernel = open_saxpy(&queue);
  const size_t global = ITEMS, local = 256;
  const float usual = 0;
  double times[REPEATS + 1];
  for (int run = 0; run <= REPEATS; run++) {
    double start = now_us();
    for (float changing = 1; changing <= REPLAYS; changing++) {
      for (int i = 0; i < COMMANDS; i++) {
        if (i == COMMANDS / 2) check(clSetKernelArg(kernel, 2, sizeof changing, &changing));
        check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
        if (i == COMMANDS / 2) check(clSetKernelArg(kernel, 2, sizeof usual, &usual));
      }
    }
    check(clFinish(queue));
    times[run] = (now_us() - start) / REPLAYS;
  }
  printf("update and replay 100 commands\tC loop\t%g\tµs\n", median(times, REPEATS));
}
