// The cost of a launch in C: 1,000 dependent launches of 1,024 items, and a wait.
#include "peer.h"

enum { LAUNCHES = 1000, REPEATS = 31 };

static void measure(const char *who, handle queue, handle kernel, const size_t *local) {
  const size_t global = ITEMS;
  double times[REPEATS + 1]; // the first run warms up
  for (int run = 0; run <= REPEATS; run++) {
    double start = now_us();
    for (int i = 0; i < LAUNCHES; i++) check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, local, 0, NULL, NULL));
    check(clFinish(queue));
    times[run] = (now_us() - start) / LAUNCHES;
  }
  printf("immediate\t%s\t%g\tµs a launch\n", who, median(times, REPEATS));
  printf("replay\t%s\t%g\tµs a launch\n", who, median(times, REPEATS));
}

int main(void) {
  handle queue, kernel = open_saxpy(&queue);
  measure("C loop, no local size", queue, kernel, NULL);
  measure("C loop, local size 256", queue, kernel, &(size_t){256});
  measure("C loop, local size 1024", queue, kernel, &(size_t){1024});
}
