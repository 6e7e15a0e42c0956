// Streams, events and graphs, and the work on them. The effects of work are applied at once.
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "fake.h"

enum { LEGACY = 1, PER_THREAD = 2, RELAXED = 2, BYTES_IN_A_NANOSECOND = 10 };

struct stream {
  _Atomic int64_t end;
  atomic_bool capturing, invalidated;
  int64_t captured_nanos;
  _Atomic uint32_t *_Atomic awaited;  // It stays busy until this reaches the value below.
  _Atomic uint32_t awaited_value;
};

static struct stream legacy;
static _Thread_local struct stream per_thread;
static _Thread_local int capture_mode;
static struct stream *_Atomic captured;

static struct stream *stream_of(void *handle) {
  return (uintptr_t)handle <= LEGACY       ? &legacy
         : (uintptr_t)handle == PER_THREAD ? &per_thread
                                           : handle;
}

static int submit(void *handle, int64_t nanos) {
  if (!fake_context) return INVALID_CONTEXT;
  struct stream *stream = stream_of(handle);
  if (stream->capturing) {
    stream->captured_nanos += nanos;
  } else {
    stream->end = fake_enqueue(nanos);
  }
  return SUCCESS;
}

// As in CUDA, to wait for work or ask about it can break a capture, even that of another thread.
static bool breaks_capture(const struct stream *stream) {
  struct stream *victim = captured;
  bool breaks = victim && (stream == victim || stream == &legacy || capture_mode != RELAXED);
  if (breaks) victim->invalidated = true;
  return breaks;
}

int cuThreadExchangeStreamCaptureMode(int *mode) {
  int before = capture_mode;
  capture_mode = *mode;
  *mode = before;
  return SUCCESS;
}

int cuStreamCreate(void **handle, unsigned flags) {
  *handle = calloc(1, sizeof(struct stream));
  return SUCCESS;
}

int cuStreamDestroy_v2(void *handle) {
  if (captured == handle) captured = NULL;
  free(handle);
  return SUCCESS;
}

int cuStreamQuery(void *handle) {
  if (!fake_context) return INVALID_CONTEXT;
  if (breaks_capture(stream_of(handle))) return CAPTURE_UNSUPPORTED;
  struct stream *stream = stream_of(handle);
  bool waits = stream->awaited && *stream->awaited < stream->awaited_value;
  return waits || fake_now() < stream->end ? NOT_READY : SUCCESS;
}

int cuStreamWaitValue32_v2(void *handle, _Atomic uint32_t *address, uint32_t value, int flags) {
  stream_of(handle)->awaited_value = value;
  stream_of(handle)->awaited = address;
  return SUCCESS;
}

int cuStreamSynchronize(void *handle) {
  if (breaks_capture(stream_of(handle))) return CAPTURE_UNSUPPORTED;
  int64_t end = stream_of(handle)->end;
  struct timespec time = {end / 1000000000, end % 1000000000};
  while (fake_now() < end) clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
  return SUCCESS;
}

int cuEventCreate(void **event, unsigned flags) { return cuStreamCreate(event, flags); }

int cuEventDestroy_v2(void *event) { return cuStreamDestroy_v2(event); }

int cuEventQuery(void *event) { return cuStreamQuery(event); }

int cuEventRecord(struct stream *event, void *handle) {
  event->end = stream_of(handle)->end;
  event->awaited_value = stream_of(handle)->awaited_value;
  event->awaited = stream_of(handle)->awaited;
  return SUCCESS;
}

int cuStreamBeginCapture_v2(void *handle, int mode) {
  captured = stream_of(handle);
  captured->capturing = true;
  captured->captured_nanos = 0;
  return SUCCESS;
}

int cuStreamIsCapturing(void *handle, int *status) {
  *status = stream_of(handle)->capturing;
  return SUCCESS;
}

// A graph is only the time that it takes.
int cuStreamEndCapture(void *handle, int64_t *graph) {
  struct stream *stream = stream_of(handle);
  captured = NULL;
  stream->capturing = false;
  *graph = stream->captured_nanos;
  return atomic_exchange(&stream->invalidated, false) ? CAPTURE_INVALIDATED : SUCCESS;
}

int cuGraphLaunch(int64_t graph, void *handle) { return submit(handle, graph); }

int cuModuleLoadData(void **module, const char *ptx) {
  *module = &legacy;
  return strstr(ptx, ".entry churn") ? SUCCESS : INVALID_VALUE;
}

int cuModuleGetFunction(void **function, void *module, const char *name) {
  *function = module;
  return strcmp(name, "churn") == 0 ? SUCCESS : NOT_FOUND;
}

static int churn(uint32_t threads, void *handle, void **arguments) {
  uint32_t *result = *(uint32_t **)arguments[0];
  uint32_t seed = *(uint32_t *)arguments[1], steps = *(uint32_t *)arguments[2];
  uint32_t times = 1, plus = 0, step_times = 1664525, step_plus = 1013904223, answer = 0;
  for (uint32_t left = steps; left; left >>= 1) {
    if (left & 1) {
      times *= step_times;
      plus = plus * step_times + step_plus;
    }
    step_plus *= step_times + 1;
    step_times *= step_times;
  }
  for (uint32_t thread = 0; thread < threads; thread++) answer ^= (seed + thread) * times + plus;
  *result ^= answer;
  return submit(handle, (int64_t)steps * 10);
}

int cuLaunchKernel(void *function, unsigned blocks, int gy, int gz, unsigned threads, int by,
                   int bz, int shared, void *handle, void **arguments, void **extra) {
  return churn(blocks * threads, handle, arguments);
}

int cuLaunchKernel_ptsz(void *function, unsigned blocks, int gy, int gz, unsigned threads, int by,
                        int bz, int shared, void *handle, void **arguments, void **extra) {
  return churn(blocks * threads, handle ? handle : (void *)PER_THREAD, arguments);
}

struct launch_config {
  unsigned grid[3], block[3], shared;
  void *handle;
};

int cuLaunchKernelEx(const struct launch_config *config, void *function, void **arguments,
                     void **extra) {
  return churn(config->grid[0] * config->block[0], config->handle, arguments);
}

int cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t bytes, void *handle) {
  memcpy(to, from, bytes);
  return submit(handle, (int64_t)bytes / BYTES_IN_A_NANOSECOND);
}

static int copy_and_wait(void *to, const void *from, size_t bytes, void *handle) {
  int status = cuMemcpyHtoDAsync_v2(to, from, bytes, handle);
  return status == SUCCESS ? cuStreamSynchronize(handle) : status;
}

int cuMemcpyDtoH_v2(void *to, const void *from, size_t bytes) {
  return copy_and_wait(to, from, bytes, NULL);
}

int cuMemcpyDtoH_v2_ptds(void *to, const void *from, size_t bytes) {
  return copy_and_wait(to, from, bytes, (void *)PER_THREAD);
}

int cuMemsetD32_v2(uint32_t *address, uint32_t value, size_t count) {
  for (size_t i = 0; i < count; i++) address[i] = value;
  return submit(NULL, 0);
}
