// Handles the calls that destroy a context, and with it streams and memory.
#include "allocations.h"
#include "call.h"
#include "captures.h"
#include "streams.h"
#include "watcher.h"

static bool is_active(int device) {
  unsigned flags = 0;
  int active = 0;
  DRIVER(cuDevicePrimaryCtxGetState, (int, unsigned *, int *), device, &flags, &active);
  return active;
}

// Returns NULL if there is none, and does not create it.
static void *primary_context(int device) {
  void *context = NULL;
  if (is_active(device) &&
      DRIVER(cuDevicePrimaryCtxRetain, (void **, int), &context, device) == CUDA_SUCCESS) {
    DRIVER(cuDevicePrimaryCtxRelease, (int), device);
  }
  return context;
}

// A stream may be used under another context than its own, so any of them may be gone.
static void forget_streams(void) {
  streams_forget(NULL);
  captures_end(NULL);
}

static int destroy(const struct call *call, void *context) {
  watcher_pause();
  int status = proceed(call);
  if (status == CUDA_SUCCESS) forget_streams();
  watcher_resume();
  if (status == CUDA_SUCCESS) allocations_end_with(context);
  return status;
}

int destroy_context(const struct call *call) { return destroy(call, call->arguments[0].pointer); }

int reset_primary_context(const struct call *call) {
  return destroy(call, primary_context(call->arguments[0].integer));
}

// Only the last release destroys it. Libraries retain and release it at any time.
int release_primary_context(const struct call *call) {
  int device = call->arguments[0].integer;
  void *context = primary_context(device);
  watcher_pause();
  int status = proceed(call);
  bool ended = context && !is_active(device);
  if (ended && streams_use(context)) forget_streams();
  watcher_resume();
  if (ended) allocations_end_with(context);
  return status;
}
