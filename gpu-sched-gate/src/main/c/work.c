// Handles the calls that put work on a stream, and those that change what a stream is.
#include "admission.h"
#include "call.h"
#include "captures.h"
#include "drain.h"
#include "watcher.h"

enum { CU_STREAM_CAPTURE_STATUS_NONE = 0 };

// The start of CUlaunchConfig.
struct launch_config {
  uint32_t grid[3], block[3], shared_bytes;
  word stream;
};

static word spelled_out(const struct call *call, word stream) {
  if (stream.number == 0) {
    stream.number = call->per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  }
  return stream;
}

static word stream_of(const struct call *call) {
  int position = call->entry->stream;
  return spelled_out(call, position ? call->arguments[position - 1] : (word){0});
}

// The legacy stream gives an error while a capture makes it unusable.
static bool is_captured(word stream) {
  int status = CU_STREAM_CAPTURE_STATUS_NONE;
  return captures > 0 &&
         (DRIVER(cuStreamIsCapturing, (word, int *), stream, &status) != CUDA_SUCCESS ||
          status != CU_STREAM_CAPTURE_STATUS_NONE);
}

// A captured call only adds to a graph. Its work is held back when the graph is launched.
static int submit(const struct call *call, word handle, uint64_t kind) {
  if (is_captured(handle)) return proceed(call);
  struct stream *stream = admit(handle, kind);
  if (!stream) return CUDA_ERROR_OUT_OF_MEMORY;
  int status = proceed(call);
  admitted(stream);
  return status;
}

static uint64_t kind_of_kernel(const void *function, uint32_t x, uint32_t y, uint32_t z) {
  return kind_of(function, (uint64_t)x * y * z);
}

int launch_kernel(const struct call *call) {
  const word *a = call->arguments;
  return submit(call, stream_of(call),
                kind_of_kernel(a[0].pointer, a[1].integer, a[2].integer, a[3].integer));
}

int launch_configured_kernel(const struct call *call) {
  const struct launch_config *config = call->arguments[0].pointer;
  if (!config) return proceed(call);
  const uint32_t *grid = config->grid;
  return submit(call, spelled_out(call, config->stream),
                kind_of_kernel(call->arguments[1].pointer, grid[0], grid[1], grid[2]));
}

int launch_graph(const struct call *call) {
  return submit(call, stream_of(call), kind_of(call->arguments[0].pointer, 0));
}

int submit_work(const struct call *call) {
  int size = call->entry->size;
  return submit(call, stream_of(call),
                size ? kind_of(call->entry, call->arguments[size - 1].number) : UNKNOWN_KIND);
}

int begin_capture(const struct call *call) {
  word stream = stream_of(call);
  capture_begin(stream);
  int status = proceed(call);
  if (status != CUDA_SUCCESS) captures_end(&stream);
  return status;
}

// The status does not say whether the capture has ended, since a broken one ends with an error.
int end_capture(const struct call *call) {
  word stream = stream_of(call);
  int status = proceed(call);
  if (!is_captured(stream)) captures_end(&stream);
  return status;
}

// Nobody could tell afterwards when the stream's work ends, so that is waited for.
int destroy_stream(const struct call *call) {
  word stream = stream_of(call);
  if (stream.number > CU_STREAM_PER_THREAD) {
    if (captures == 0) drain(stream);
    watcher_pause();
    streams_forget(&stream);
    watcher_resume();
    captures_end(&stream);
  }
  return proceed(call);
}
