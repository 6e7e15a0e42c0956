// The streams that may have work in flight.
#pragma once

#include "batch.h"
#include "driver.h"

// The default streams, as cuda.h numbers them.
enum { CU_STREAM_LEGACY = 1, CU_STREAM_PER_THREAD = 2 };

struct stream {
  struct stream *next;
  word handle;
  void *context;
  pthread_t thread;  // Counts only for a per-thread default stream.
  atomic_int calls;  // While any is under way, the stream stays in the list.
  bool used;         // Since the watcher last looked.
  bool forgotten;
  struct batch batch;

  // Follows the work of a per-thread default stream, which no other thread can name.
  void *_Atomic last_work;

  // Follows a batch that was not waited for to its end. Its start is 0 if there is none.
  void *_Atomic overdue_work;
  _Atomic int64_t overdue_start;
};

// Guards the list and its streams, and is never held while waiting or in the driver.
extern pthread_mutex_t streams_lock;

// Returns NULL if there is no memory. The caller holds the lock.
struct stream *streams_find_or_add(word handle, void *context);

// Others add streams only at the front, so the watcher can walk on from here without the lock.
struct stream *streams_first(void);

// Frees a stream and returns true, unless it has been used since `used` was cleared. Only the
// watcher may call it.
bool streams_remove(struct stream *);

// Keeps the watcher from using one stream's handle again, or any if the handle is NULL.
void streams_forget(const word *handle);

// Returns whether any stream in the list was used in a context.
bool streams_use(const void *context);

static inline bool is_per_thread(word handle) { return handle.number == CU_STREAM_PER_THREAD; }
