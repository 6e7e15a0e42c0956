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

// Stops watching all streams, since some context is about to be destroyed with its streams.
void streams_forget_all(void);

// Counts the captures into graphs. To ask about a stream that is being captured would break the
// capture, and any stream may join one, so no stream is asked about while one goes on.
void streams_count_capture(int change);
extern atomic_int captures;
