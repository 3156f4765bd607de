#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "glue.h"

static pthread_mutex_t serial_lock = PTHREAD_MUTEX_INITIALIZER;

__thread kiln_frame *kiln_current;

void kiln_enter(kiln_frame *frame, bool serial) {
  if (serial) pthread_mutex_lock(&serial_lock);
  frame->canary = KILN_CANARY;
  kiln_current = frame;
}

void kiln_leave(bool serial) {
  kiln_current = NULL;
  if (serial) pthread_mutex_unlock(&serial_lock);
}

static uintptr_t invoke(const kiln_invocation *call, bool compiling) {
  typedef uintptr_t word;
  word (*function)(word, word, word, word, word, word, word, word, word, word, word, word) = (void *)call->function;
  const word *a = call->args;
  KILN_RETURN_GUARDED(call->serial, compiling,
                      function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11]), KILN_CRASHED);
}

uintptr_t kiln_call(const kiln_invocation *call) { return invoke(call, false); }

// Gives this thread its own descriptor table, in which standard error leads
// nowhere. The rest of the process keeps the real one.
static void silence_thread(void) {
#ifdef SYS_close_range
  const unsigned unshare_first = 2; // CLOSE_RANGE_UNSHARE
  if (syscall(SYS_close_range, STDERR_FILENO, STDERR_FILENO, unshare_first) != 0) return;
  int nowhere = open("/dev/null", O_WRONLY);
  if (nowhere != STDERR_FILENO) dup2(nowhere, STDERR_FILENO);
#endif
}

static void *compile_quietly(void *call) {
  silence_thread();
  return (void *)invoke(call, true);
}

// Clang prints "1 error generated." beside the log that it returns; quiet hides that.
uintptr_t kiln_call_compiler(const kiln_invocation *call, bool quiet) {
  pthread_t thread;
  if (!quiet || pthread_create(&thread, NULL, compile_quietly, (void *)call) != 0) {
    return invoke(call, true);
  }
  void *result;
  pthread_join(thread, &result);
  return (uintptr_t)result;
}

void kiln_flush_stdout(void) { fflush(stdout); }
