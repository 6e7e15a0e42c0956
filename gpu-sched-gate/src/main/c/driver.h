// The real driver, and the few names of its API that this library needs. They are as in cuda.h.
#pragma once

#include "platform.h"

enum {
  CUDA_SUCCESS = 0,
  CUDA_ERROR_OUT_OF_MEMORY = 2,
  CUDA_ERROR_SHARED_OBJECT_INIT_FAILED = 303,
  CUDA_ERROR_NOT_READY = 600,
  CU_EVENT_DISABLE_TIMING = 2,
  CU_STREAM_CAPTURE_MODE_RELAXED = 2,
};

// One argument of a call. The upper half of an `int` is garbage.
typedef union {
  uint64_t number;
  int integer;
  void *pointer;
} word;

// Whether this thread is doing the library's work. The driver may call its own exports, and such
// calls are not the program's.
extern _Thread_local bool in_library __attribute__((tls_model("initial-exec")));

// Returns a function of the driver, which is loaded first if need be. One that it lacks fails.
void *driver_function(const char *name);

// Calls the driver. `types` are the function's parameters, in parentheses.
#define DRIVER(name, types, ...)                              \
  ({                                                          \
    static void *_Atomic known;                               \
    void *function = known;                                   \
    if (!function) known = function = driver_function(#name); \
    ((int(*) types)function)(__VA_ARGS__);                    \
  })

// Returns the calling thread's context, or NULL.
void *current_context(void);

// Returns the thread's former mode. Outside the relaxed one, a query is an error while any thread
// captures.
int exchange_capture_mode(int mode);

bool is_running(word stream);

// An event is made when it is first recorded. Until then it is NULL, and is not pending.
void record_event(void *_Atomic *event, word stream);
bool is_pending(void *event);
void destroy_event(void *event);
