// The functions of NVRTC that Kiln uses. All return an nvrtcResult.
#pragma once
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define KILN_NVRTC_FUNCTIONS(X) \
  X(nvrtcGetNumSupportedArchs, (int *count), (count)) \
  X(nvrtcGetSupportedArchs, (int *list), (list)) \
  X(nvrtcCreateProgram, (void **program, const char *text, const char *name, int count, char **headers, char **names), \
    (program, text, name, count, headers, names)) \
  X(nvrtcDestroyProgram, (void **program), (program)) \
  X(nvrtcAddNameExpression, (void *program, const char *name), (program, name)) \
  X(nvrtcCompileProgram, (void *program, int count, char **options), (program, count, options)) \
  X(nvrtcGetLoweredName, (void *program, const char *name, char **symbol), (program, name, symbol)) \
  X(nvrtcGetProgramLogSize, (void *program, size_t *size), (program, size)) \
  X(nvrtcGetProgramLog, (void *program, char *log), (program, log)) \
  X(nvrtcGetPTXSize, (void *program, size_t *size), (program, size)) \
  X(nvrtcGetPTX, (void *program, char *text), (program, text))

// kiln_NAME(library, ...) calls the library's NAME.
#define KILN_UNPACK(...) __VA_ARGS__
#define KILN_CALL(name, parameters, arguments)                    \
  static inline int kiln_##name(void *library, KILN_UNPACK parameters) { \
    return ((int(*) parameters)dlsym(library, #name))arguments;   \
  }
KILN_NVRTC_FUNCTIONS(KILN_CALL)

// kiln_nvrtc_open returns NULL, with the reason, unless the library has all the functions.
static inline void *kiln_nvrtc_open(const char *path, char *reason, size_t size) {
  void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
#define KILN_AND_FOUND(name, parameters, arguments) &&dlsym(library, #name)
  if (library KILN_NVRTC_FUNCTIONS(KILN_AND_FOUND)) return library;
  snprintf(reason, size, "%s", dlerror());
  return NULL;
}
