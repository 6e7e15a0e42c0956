#include "captures.h"

#include "watcher.h"

enum { MOST_CAPTURES = 256 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
atomic_int captures;
static word begun_on[MOST_CAPTURES];

void capture_begin(word stream) {
  pthread_mutex_lock(&lock);
  if (captures < MOST_CAPTURES) {
    watcher_pause();
    begun_on[captures++] = stream;
  }
  pthread_mutex_unlock(&lock);
}

void captures_end(const word *stream) {
  pthread_mutex_lock(&lock);
  for (int at = captures - 1; at >= 0; at--) {
    if (!stream || begun_on[at].number == stream->number) {
      begun_on[at] = begun_on[--captures];
      watcher_resume();
      // Each thread's default stream has the same handle, and the others' captures go on.
      if (stream) break;
    }
  }
  pthread_mutex_unlock(&lock);
}

static void after_fork(void) {
  reset_mutex(&lock);
  captures = 0;
}

__attribute__((constructor)) static void prepare(void) { pthread_atfork(NULL, NULL, after_fork); }
