// A libcuda.so.1 with one simulated GPU, which all processes with one $FAKE_CUDA_DIR share.
//
// The GPU does one piece of work at a time, in the order of submission. A launch returns at once,
// and its stream is busy until the simulated end. The only kernel is the self-check's, and takes a
// microsecond for each 100 steps. If the file `log` exists in the directory, each piece of work
// adds a line with its process and the times of its submission, start and end.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
  SUCCESS = 0,
  INVALID_VALUE = 1,
  OUT_OF_MEMORY = 2,
  NO_DEVICE = 100,
  INVALID_DEVICE = 101,
  INVALID_CONTEXT = 201,
  NOT_FOUND = 500,
  NOT_READY = 600,
  CAPTURE_UNSUPPORTED = 900,
  CAPTURE_INVALIDATED = 901,
};

#define DEVICE_BYTES ((size_t)15360 << 20)

// The calling thread's.
extern _Thread_local void *fake_context;

int64_t fake_now(void);

// Puts work behind all that is on the GPU, and returns when it will end.
int64_t fake_enqueue(int64_t nanos);
