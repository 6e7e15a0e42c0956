// Handles the calls that destroy a context, and with it streams and memory.
#include "allocations.h"
#include "call.h"
#include "streams.h"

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

static int destroy(const struct call *call, void *context) {
  streams_pause();
  int status = proceed(call);
  streams_resume(status == CUDA_SUCCESS);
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
  streams_pause();
  int status = proceed(call);
  bool ended = context && !is_active(device);
  streams_resume(ended && streams_use(context));
  if (ended) allocations_end_with(context);
  return status;
}
