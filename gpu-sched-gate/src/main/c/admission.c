#include "admission.h"

#include "clearance.h"
#include "drain.h"
#include "watcher.h"

static int64_t bound(void) { return drain_suspended_until ? 0 : budget; }

static bool joins_batch(struct stream *stream, uint64_t kind) {
  int64_t most = bound();
  if (most == 0) stream->batch.count = 0;
  return most == 0 || batch_add(&stream->batch, kind, most);
}

// Waits for the last batch, then for the gate, and starts a new batch. The lock is held on entry
// and on return.
static void wait_for_turn(struct stream *stream, uint64_t kind) {
  do {
    bool drained = true;
    if (stream->batch.count > 0) {
      int64_t start = stream->batch.started;
      pthread_mutex_unlock(&streams_lock);
      drained = drain_batch(stream, start);
      pthread_mutex_lock(&streams_lock);
      if (drained) batch_learn(&stream->batch);
      stream->batch.count = 0;
    }
    pthread_mutex_unlock(&streams_lock);
    clearance_renew(!drained);
    watcher_start();
    pthread_mutex_lock(&streams_lock);
  } while (!joins_batch(stream, kind));
}

struct stream *admit(word handle, uint64_t kind) {
  void *context = current_context();
  pthread_mutex_lock(&streams_lock);
  struct stream *stream = streams_find_or_add(handle, context);
  if (stream) {
    stream->calls++;
    // Each batch starts with a fresh look at the gate.
    bool in_batch = stream->batch.count > 0 || bound() == 0;
    if (!(cleared && in_batch && joins_batch(stream, kind))) wait_for_turn(stream, kind);
    stream->used = true;
  }
  pthread_mutex_unlock(&streams_lock);
  return stream;
}

void admitted(struct stream *stream) {
  if (is_per_thread(stream->handle)) record_event(&stream->last_work, stream->handle);
  stream->calls--;
}
