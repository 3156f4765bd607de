// The CUDA 12 driver functions that Kiln uses, as X(symbol, (parameters), (arguments)).
// All return CUresult. A test compares them with cuda.h.
#pragma once

#define KILN_CUDA_FUNCTIONS(X) \
  X(cuInit, (unsigned flags), (flags)) \
  X(cuGetErrorString, (CUresult status, const char **text), (status, text)) \
  X(cuDeviceGetCount, (int *count), (count)) \
  X(cuDeviceGet, (CUdevice *device, int ordinal), (device, ordinal)) \
  X(cuDeviceGetAttribute, (int *value, CUdevice_attribute attribute, CUdevice device), (value, attribute, device)) \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int *blocks, CUfunction function, int threads, size_t shared), \
    (blocks, function, threads, shared)) \
  X(cuModuleLoadDataEx, (CUmodule *module, const void *code, unsigned count, CUjit_option *options, void **values), \
    (module, code, count, options, values)) \
  X(cuModuleUnload, (CUmodule module), (module)) \
  X(cuDeviceGetUuid_v2, (CUuuid *uuid, CUdevice device), (uuid, device)) \
  X(cuDevicePrimaryCtxRetain, (CUcontext *context, CUdevice device), (context, device)) \
  X(cuDevicePrimaryCtxRelease_v2, (CUdevice device), (device)) \
  X(cuCtxSetCurrent, (CUcontext context), (context)) \
  X(cuCtxSetLimit, (CUlimit limit, size_t value), (limit, value)) \
  X(cuStreamCreate, (CUstream *stream, unsigned flags), (stream, flags)) \
  X(cuStreamDestroy_v2, (CUstream stream), (stream)) \
  X(cuStreamSynchronize, (CUstream stream), (stream)) \
  X(cuStreamWaitValue32_v2, (CUstream stream, CUdeviceptr address, uint32_t value, unsigned flags), \
    (stream, address, value, flags)) \
  X(cuEventCreate, (CUevent *event, unsigned flags), (event, flags)) \
  X(cuEventDestroy_v2, (CUevent event), (event)) \
  X(cuEventRecord, (CUevent event, CUstream stream), (event, stream)) \
  X(cuEventQuery, (CUevent event), (event)) \
  X(cuEventSynchronize, (CUevent event), (event)) \
  X(cuEventElapsedTime, (float *milliseconds, CUevent start, CUevent end), (milliseconds, start, end)) \
  X(cuLibraryLoadData, \
    (CUlibrary *library, const void *code, CUjit_option *options, void **values, unsigned count, \
     CUlibraryOption *library_options, void **library_values, unsigned library_count), \
    (library, code, options, values, count, library_options, library_values, library_count)) \
  X(cuLibraryGetModule, (CUmodule *module, CUlibrary library), (module, library)) \
  X(cuLibraryUnload, (CUlibrary library), (library)) \
  X(cuModuleGetFunction, (CUfunction *function, CUmodule module, const char *name), (function, module, name)) \
  X(cuModuleGetGlobal_v2, (CUdeviceptr *address, size_t *size, CUmodule module, const char *name), \
    (address, size, module, name)) \
  X(cuOccupancyMaxPotentialBlockSize, \
    (int *groups, int *threads, CUfunction function, CUoccupancyB2DSize shared_for, size_t shared, int most_threads), \
    (groups, threads, function, shared_for, shared, most_threads)) \
  X(cuFuncGetAttribute, (int *value, CUfunction_attribute attribute, CUfunction function), \
    (value, attribute, function)) \
  X(cuFuncSetAttribute, (CUfunction function, CUfunction_attribute attribute, int value), \
    (function, attribute, value)) \
  X(cuLaunchKernel, \
    (CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned \
     shared, CUstream stream, void **params, void **extra), \
    (function, gx, gy, gz, bx, by, bz, shared, stream, params, extra)) \
  X(cuLaunchHostFunc, (CUstream stream, CUhostFn function, void *data), (stream, function, data)) \
  X(cuGraphCreate, (CUgraph *graph, unsigned flags), (graph, flags)) \
  X(cuGraphDestroy, (CUgraph graph), (graph)) \
  X(cuGraphAddKernelNode_v2, \
    (CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count, const CUDA_KERNEL_NODE_PARAMS *params), \
    (node, graph, after, count, params)) \
  X(cuGraphAddHostNode, \
    (CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count, const CUDA_HOST_NODE_PARAMS *params), \
    (node, graph, after, count, params)) \
  X(cuGraphInstantiateWithFlags, (CUgraphExec *exec, CUgraph graph, unsigned long long flags), (exec, graph, flags)) \
  X(cuGraphExecKernelNodeSetParams_v2, (CUgraphExec exec, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *params), \
    (exec, node, params)) \
  X(cuGraphExecDestroy, (CUgraphExec exec), (exec)) \
  X(cuGraphLaunch, (CUgraphExec exec, CUstream stream), (exec, stream)) \
  X(cuMemGetAllocationGranularity, \
    (size_t *size, const CUmemAllocationProp *kind, CUmemAllocationGranularity_flags option), \
    (size, kind, option)) \
  X(cuMemCreate, \
    (CUmemGenericAllocationHandle *handle, size_t size, const CUmemAllocationProp *kind, unsigned long long flags), \
    (handle, size, kind, flags)) \
  X(cuMemRelease, (CUmemGenericAllocationHandle handle), (handle)) \
  X(cuMemAddressReserve, \
    (CUdeviceptr *address, size_t size, size_t align, CUdeviceptr hint, unsigned long long flags), \
    (address, size, align, hint, flags)) \
  X(cuMemAddressFree, (CUdeviceptr address, size_t size), (address, size)) \
  X(cuMemMap, \
    (CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle, unsigned long long flags), \
    (address, size, offset, handle, flags)) \
  X(cuMemUnmap, (CUdeviceptr address, size_t size), (address, size)) \
  X(cuMemSetAccess, (CUdeviceptr address, size_t size, const CUmemAccessDesc *access, size_t count), \
    (address, size, access, count)) \
  X(cuMemExportToShareableHandle, \
    (void *shared, CUmemGenericAllocationHandle handle, CUmemAllocationHandleType type, unsigned long long flags), \
    (shared, handle, type, flags)) \
  X(cuMemHostAlloc, (void **host, size_t size, unsigned flags), (host, size, flags)) \
  X(cuMemHostGetDevicePointer_v2, (CUdeviceptr *address, void *host, unsigned flags), (address, host, flags)) \
  X(cuMemFreeHost, (void *host), (host)) \
  X(cuMemcpyHtoDAsync_v2, (CUdeviceptr to, const void *from, size_t size, CUstream stream), (to, from, size, stream)) \
  X(cuMemcpyDtoHAsync_v2, (void *to, CUdeviceptr from, size_t size, CUstream stream), (to, from, size, stream))

// Kiln does without these in a driver older than CUDA 12.3.
#define KILN_CUDA_NEWER_FUNCTIONS(X) \
  X(cuGraphAddDependencies_v2, \
    (CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, const CUgraphEdgeData *edges, size_t count), \
    (graph, from, to, edges, count)) \
  X(cuGraphConditionalHandleCreate, \
    (CUgraphConditionalHandle *handle, CUgraph graph, CUcontext context, unsigned initial, unsigned flags), \
    (handle, graph, context, initial, flags)) \
  X(cuGraphAddNode_v2, \
    (CUgraphNode *node, CUgraph graph, const CUgraphNode *after, const CUgraphEdgeData *edges, size_t count, \
     CUgraphNodeParams *params), \
    (node, graph, after, edges, count, params))
