// The streams that may have work in flight. A thread of this library watches them, and tells `run`
// when none is left.
#pragma once

#include "driver.h"

// The default streams, as cuda.h numbers them.
enum { CU_STREAM_LEGACY = 1, CU_STREAM_PER_THREAD = 2 };

// Returns when some work may be put on a stream. Call stream_leave once it has been.
struct stream *stream_enter(word handle, uint64_t kind);
void stream_leave(struct stream *);

// Waits for a stream's work, and stops watching it, since it is about to be destroyed.
void stream_forget(word handle);

// Keeps the watcher out of the driver while a context may be destroyed with its streams.
void streams_pause(void);
void streams_resume(bool may_be_gone);

// Returns whether any stream that is being watched was used in a context.
bool streams_use(const void *context);

// To ask about a stream that is being captured into a graph would break the capture. Any stream
// may join one, so the watcher asks about none while one goes on.
void stream_begin_capture(word handle);
void stream_end_capture(word handle);
extern atomic_int captures;
