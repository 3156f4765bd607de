// The calls that are made once per command, so that a launch or a whole replay crosses from Go once.
#include <stdlib.h>
#include <string.h>

#include "glue.h"

typedef kiln_handle handle;
typedef const size_t *sizes;

#define WAIT_LIST uint32_t, const handle *, handle *
#define NO_WAIT_LIST 0, NULL, NULL

typedef int32_t clSetKernelArg(handle, uint32_t, size_t, const void *);
typedef int32_t clSetKernelArgSVMPointer(handle, uint32_t, const void *);
typedef int32_t clEnqueueNDRangeKernel(handle, handle, uint32_t, sizes, sizes, sizes, WAIT_LIST);
typedef int32_t clEnqueueCopyBuffer(handle, handle, handle, size_t, size_t, size_t, WAIT_LIST);
typedef int32_t clEnqueueFillBuffer(handle, handle, const void *, size_t, size_t, size_t, WAIT_LIST);
typedef int32_t clEnqueueCopyBufferToImage(handle, handle, handle, size_t, sizes, sizes, WAIT_LIST);
typedef int32_t clEnqueueCopyImageToBuffer(handle, handle, handle, sizes, sizes, size_t, WAIT_LIST);
typedef int32_t clEnqueueReadBuffer(handle, handle, uint32_t, size_t, size_t, void *, WAIT_LIST);
typedef clEnqueueReadBuffer clEnqueueWriteBuffer;
typedef int32_t clEnqueueReadImage(handle, handle, uint32_t, sizes, sizes, size_t, size_t, void *, WAIT_LIST);
typedef clEnqueueReadImage clEnqueueWriteImage;
typedef int32_t clFlush(handle);
typedef int32_t clEnqueueCommandBufferKHR(uint32_t, handle *, handle, WAIT_LIST);
typedef int32_t clUpdateMutableCommandsKHR(handle, uint32_t, const uint32_t *, const void **);

#define CL(name) ((name *)((void **)q->dispatch)[SLOT_##name])

static const kiln_result crashed = {KILN_CRASHED, -1};

static const void *value_of(const kiln_arg *arg, const unsigned char *values) {
  const void *value = NULL;
  if (arg->form == KILN_ARG_BYTES) value = values + arg->at;
  if (arg->form == KILN_ARG_HOST_POINTER) memcpy(&value, values + arg->at, sizeof value);
  return value;
}

static kiln_result set_args(const kiln_queue *q, handle kernel, const kiln_arg *args, int count,
                            const unsigned char *values) {
  for (const kiln_arg *arg = args; arg < args + count; arg++) {
    const void *value = value_of(arg, values);
    int32_t status = arg->form == KILN_ARG_HOST_POINTER ? CL(clSetKernelArgSVMPointer)(kernel, arg->index, value)
                                                        : CL(clSetKernelArg)(kernel, arg->index, arg->size, value);
    if (status != CL_SUCCESS) return (kiln_result){status, arg->index};
  }
  return (kiln_result){CL_SUCCESS, -1};
}

static const size_t origin[3];

// copy_through_host makes an image copy as a read and a write, and waits for both.
static int32_t copy_through_host(const kiln_queue *q, const kiln_command *c) {
  void *pixels = malloc(c->size);
  if (!pixels) return CL_OUT_OF_HOST_MEMORY;
  int32_t status =
      c->kind == KILN_COPY_TO_IMAGE
          ? CL(clEnqueueReadBuffer)(q->queue, c->src, CL_TRUE, c->src_offset, c->size, pixels, NO_WAIT_LIST)
                ?: CL(clEnqueueWriteImage)(q->queue, c->dst, CL_TRUE, origin, c->global, 0, 0, pixels, NO_WAIT_LIST)
          : CL(clEnqueueReadImage)(q->queue, c->src, CL_TRUE, origin, c->global, 0, 0, pixels, NO_WAIT_LIST)
                ?: CL(clEnqueueWriteBuffer)(q->queue, c->dst, CL_TRUE, c->dst_offset, c->size, pixels, NO_WAIT_LIST);
  free(pixels);
  return status;
}

static int32_t enqueue(const kiln_queue *q, const kiln_command *c) {
  switch (c->kind) {
  case KILN_LAUNCH:
    return CL(clEnqueueNDRangeKernel)(q->queue, c->kernel, c->dims, c->offset, c->global,
                                      c->local[0] ? c->local : NULL, NO_WAIT_LIST);
  case KILN_COPY:
    return CL(clEnqueueCopyBuffer)(q->queue, c->src, c->dst, c->src_offset, c->dst_offset, c->size, NO_WAIT_LIST);
  case KILN_FILL:
    return CL(clEnqueueFillBuffer)(q->queue, c->dst, c->pattern, c->pattern_size, c->dst_offset, c->size, NO_WAIT_LIST);
  case KILN_COPY_TO_IMAGE:
    if (c->through_host) return copy_through_host(q, c);
    return CL(clEnqueueCopyBufferToImage)(q->queue, c->src, c->dst, c->src_offset, origin, c->global, NO_WAIT_LIST);
  case KILN_COMMAND_BUFFER:
    return ((clEnqueueCommandBufferKHR *)q->enqueue_command_buffer)(0, NULL, c->command_buffer, NO_WAIT_LIST);
  default:
    if (c->through_host) return copy_through_host(q, c);
    return CL(clEnqueueCopyImageToBuffer)(q->queue, c->src, c->dst, origin, c->global, c->dst_offset, NO_WAIT_LIST);
  }
}

kiln_queue kiln_make_queue(handle platform, handle queue, bool serial) {
  return (kiln_queue){.queue = queue, .dispatch = (uintptr_t)kiln_dispatch_table(platform), .serial = serial};
}

kiln_result kiln_set_args(const kiln_queue *q, handle kernel, const kiln_arg *args, int count,
                          const unsigned char *values) {
  KILN_RETURN_GUARDED(q->serial, false, set_args(q, kernel, args, count, values), crashed);
}

static kiln_result submit(const kiln_queue *q, const kiln_command *command, const kiln_arg *args, int count,
                          const unsigned char *values) {
  kiln_result result = set_args(q, command->kernel, args, count, values);
  if (result.status == CL_SUCCESS) result.status = enqueue(q, command);
  return result;
}

kiln_result kiln_submit(const kiln_queue *q, const kiln_command *command, const kiln_arg *args, int count,
                        const unsigned char *values) {
  KILN_RETURN_GUARDED(q->serial, false, submit(q, command, args, count, values), crashed);
}

static kiln_result run_loop(const kiln_queue *q, const kiln_command *commands, int count, size_t times) {
  while (times--) {
    for (int i = 0; i < count; i++) {
      int32_t status = enqueue(q, &commands[i]);
      if (status != CL_SUCCESS) return (kiln_result){status, i};
    }
  }
  // Oclgrind, the serial driver, would run the whole queue inside a flush.
  return (kiln_result){q->serial ? CL_SUCCESS : CL(clFlush)(q->queue), -1};
}

kiln_result kiln_run_loop(const kiln_queue *q, const kiln_command *commands, int count, size_t times) {
  KILN_RETURN_GUARDED(q->serial, false, run_loop(q, commands, count, times), crashed);
}

int32_t kiln_update_native(uintptr_t update, handle buffer, handle target, uint64_t fields, const kiln_command *command,
                           const kiln_arg *args, int count, const unsigned char *values) {
  kiln_cl_mutable_dispatch_arg_khr plain[count + 1], pointers[count + 1];
  kiln_cl_mutable_dispatch_config_khr config = {.command = target, .work_dim = command->dims};
  for (const kiln_arg *arg = args; arg < args + count; arg++) {
    kiln_cl_mutable_dispatch_arg_khr change = {arg->index, arg->size, value_of(arg, values)};
    if (arg->form == KILN_ARG_HOST_POINTER) {
      pointers[config.num_svm_args++] = change;
    } else {
      plain[config.num_args++] = change;
    }
  }
  if (config.num_args) config.arg_list = plain;
  if (config.num_svm_args) config.arg_svm_list = pointers;
  if (fields & CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR) config.global_work_offset = command->offset;
  if (fields & CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR) config.global_work_size = command->global;
  if (fields & CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR) config.local_work_size = command->local;

  const uint32_t dispatch_config = 0; // CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR as of 0.9.2
  const void *configs[] = {&config};
  KILN_RETURN_GUARDED(false, false, ((clUpdateMutableCommandsKHR *)update)(buffer, 1, &dispatch_config, configs),
                      KILN_CRASHED);
}
