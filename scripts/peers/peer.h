// What the C sides of the benchmarks share: OpenCL's declarations, a saxpy kernel, and timing.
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

enum { ITEMS = 1024 };

static const char *source = "kernel void saxpy(global float *y, global const float *x, float a) {\n"
                            "  size_t i = get_global_id(0);\n"
                            "  y[i] += a * x[i];\n"
                            "}";

static void check(int status) {
  if (status == 0) return;
  fprintf(stderr, "OpenCL error %d\n", status);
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

// median leaves out times[0], the run that warms up.
static double median(double *times, int repeats) {
  qsort(times + 1, repeats, sizeof *times, ascending);
  return times[1 + repeats / 2];
}

// open_program builds a source, with a context and a queue on the device that Kiln would use.
static handle open_program(const char *text, handle *context, handle *queue) {
  const char *wanted = getenv("KILN_DEVICE");
  handle device = wanted && strcmp(wanted, "cpu") == 0 ? NULL : find_device(CL_DEVICE_TYPE_GPU);
  if (!device) device = find_device(CL_DEVICE_TYPE_CPU);

  int status;
  *context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status);
  *queue = clCreateCommandQueue(*context, device, 0, NULL);
  handle program = clCreateProgramWithSource(*context, 1, &text, NULL, NULL);
  check(clBuildProgram(program, 1, &device, "", NULL, NULL));
  return program;
}

static handle ones(handle context) {
  float values[ITEMS];
  for (int i = 0; i < ITEMS; i++) values[i] = 1;
  return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
}

// open_saxpy returns the kernel with its arguments set, and a queue.
static handle open_saxpy(handle *queue) {
  handle context, kernel = clCreateKernel(open_program(source, &context, queue), "saxpy", NULL);
  const float scale = 2;
  for (uint32_t arg = 0; arg < 2; arg++) {
    handle buffer = ones(context);
    check(clSetKernelArg(kernel, arg, sizeof buffer, &buffer));
  }
  check(clSetKernelArg(kernel, 2, sizeof scale, &scale));
  return kernel;
}
