#include "streams.h"

pthread_mutex_t streams_lock = PTHREAD_MUTEX_INITIALIZER;
static struct stream *streams;

struct stream *streams_find_or_add(word handle, void *context) {
  struct stream *stream = streams;
  while (stream && (stream->handle.number != handle.number || stream->context != context ||
                    stream->forgotten ||
                    (is_per_thread(handle) && !pthread_equal(stream->thread, pthread_self())))) {
    stream = stream->next;
  }
  if (!stream && (stream = calloc(1, sizeof *stream))) {
    stream->handle = handle;
    stream->context = context;
    stream->thread = pthread_self();
    stream->next = streams;
    streams = stream;
  }
  return stream;
}

struct stream *streams_first(void) {
  pthread_mutex_lock(&streams_lock);
  struct stream *first = streams;
  pthread_mutex_unlock(&streams_lock);
  return first;
}

bool streams_remove(struct stream *stream) {
  pthread_mutex_lock(&streams_lock);
  bool quiet = !stream->used && stream->calls == 0;
  struct stream **link = &streams;
  while (*link != stream) link = &(*link)->next;
  if (quiet) *link = stream->next;
  pthread_mutex_unlock(&streams_lock);
  if (!quiet) return false;
  // The events of a forgotten stream may have gone with their context.
  if (!stream->forgotten) {
    destroy_event(stream->last_work);
    destroy_event(stream->overdue_work);
  }
  free(stream);
  return true;
}

void streams_forget(const word *handle) {
  pthread_mutex_lock(&streams_lock);
  for (struct stream *stream = streams; stream; stream = stream->next) {
    stream->forgotten |= !handle || stream->handle.number == handle->number;
  }
  pthread_mutex_unlock(&streams_lock);
}

bool streams_use(const void *context) {
  pthread_mutex_lock(&streams_lock);
  struct stream *stream = streams;
  while (stream && stream->context != context) stream = stream->next;
  pthread_mutex_unlock(&streams_lock);
  return stream;
}

// The child of a fork has none of its parent's work.
static void after_fork(void) {
  reset_mutex(&streams_lock);
  for (struct stream *stream = streams; stream; stream = stream->next) {
    stream->forgotten = true;
    stream->calls = 0;
  }
}

__attribute__((constructor)) static void prepare(void) { pthread_atfork(NULL, NULL, after_fork); }
