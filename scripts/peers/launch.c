// The cost of a launch in C: 1,000 dependent launches of 1,024 items, and a wait.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// Declared here so that the benchmark builds where OpenCL's headers are not installed.
typedef void *handle;
enum { CL_DEVICE_TYPE_CPU = 2, CL_DEVICE_TYPE_GPU = 4, CL_MEM_COPY_HOST_PTR = 32 };
int clGetPlatformIDs(uint32_t, handle *, uint32_t *);
int clGetDeviceIDs(handle, uint64_t, uint32_t, handle *, uint32_t *);
handle clCreateContext(void *, uint32_t, handle *, void *, void *, int *);
handle clCreateCommandQueue(handle, handle, uint64_t, int *);
handle clCreateBuffer(handle, uint64_t, size_t, void *, int *);
handle clCreateProgramWithSource(handle, uint32_t, const char **, size_t *, int *);
int clBuildProgram(handle, uint32_t, handle *, const char *, void *, void *);
handle clCreateKernel(handle, const char *, int *);
int clSetKernelArg(handle, uint32_t, size_t, const void *);
int clEnqueueNDRangeKernel(handle, handle, uint32_t, const size_t *, const size_t *, const size_t *, uint32_t, void *, void *);
int clFinish(handle);

enum { LAUNCHES = 1000, ITEMS = 1024, REPEATS = 31 };

static const char *source = "kernel void saxpy(global float *y, global const float *x, float a) {\n"
                            "  size_t i = get_global_id(0);\n"
                            "  y[i] += a * x[i];\n"
                            "}";

static void check(int status) {
  if (status == 0) return;
  fprintf(stderr, "launch.c: OpenCL error %d\n", status);
  exit(1);
}

static handle find_device(uint64_t type) {
  handle platforms[16], device;
  uint32_t count;
  check(clGetPlatformIDs(16, platforms, &count));
  for (uint32_t i = 0; i < count && i < 16; i++) {
    if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == 0) return device;
  }
  return NULL;
}

static double now_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static int ascending(const void *a, const void *b) {
  double left = *(const double *)a, right = *(const double *)b;
  return (left > right) - (left < right);
}

static void measure(const char *who, handle queue, handle kernel, const size_t *local) {
  const size_t global = ITEMS;
  double times[REPEATS + 1]; // the first run warms up
  for (int run = 0; run <= REPEATS; run++) {
    double start = now_us();
    for (int i = 0; i < LAUNCHES; i++) check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, local, 0, NULL, NULL));
    check(clFinish(queue));
    times[run] = (now_us() - start) / LAUNCHES;
  }
  qsort(times + 1, REPEATS, sizeof *times, ascending);
  printf("immediate\t%s\t%g\tµs a launch\n", who, times[1 + REPEATS / 2]);
  printf("replay\t%s\t%g\tµs a launch\n", who, times[1 + REPEATS / 2]);
}

int main(void) {
  const char *wanted = getenv("KILN_DEVICE");
  handle device = wanted && strcmp(wanted, "cpu") == 0 ? NULL : find_device(CL_DEVICE_TYPE_GPU);
  if (!device) device = find_device(CL_DEVICE_TYPE_CPU);

  int status;
  handle context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status);
  handle queue = clCreateCommandQueue(context, device, 0, NULL);
  handle program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  check(clBuildProgram(program, 1, &device, "", NULL, NULL));
  handle kernel = clCreateKernel(program, "saxpy", NULL);

  float ones[ITEMS], scale = 2;
  for (int i = 0; i < ITEMS; i++) ones[i] = 1;
  for (uint32_t arg = 0; arg < 2; arg++) {
    handle buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof ones, ones, NULL);
    check(clSetKernelArg(kernel, arg, sizeof buffer, &buffer));
  }
  check(clSetKernelArg(kernel, 2, sizeof scale, &scale));

  measure("C loop, no local size", queue, kernel, NULL);
  measure("C loop, local size 256", queue, kernel, &(size_t){256});
  measure("C loop, local size 1024", queue, kernel, &(size_t){1024});
}
