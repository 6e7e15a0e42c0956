#include "streams.h"

#include <sched.h>

#include "batch.h"
#include "clearance.h"

enum { CU_EVENT_DISABLE_TIMING = 2, CU_STREAM_CAPTURE_MODE_RELAXED = 2, MOST_CAPTURES = 256 };

// Work in flight may be waiting for what the program does after the launch that is held. So a wait
// for it ends after PATIENCE. If the work then ends promptly, that was so and would be again, and
// the process goes unbounded for a while.
static const int64_t PATIENCE = SECOND;
static const int64_t PROMPTLY = 50 * MILLISECOND;
static const int64_t UNBOUNDED_FOR = 30 * SECOND;

// A sleep would leave the GPU idle for longer than a short batch takes.
static const int64_t SPIN = 2 * MILLISECOND;
static const int64_t NAP = 100 * MICROSECOND;

struct stream {
  struct stream *next;
  word handle;
  void *context;
  pthread_t thread;     // Counts only for a per-thread default stream.
  void *_Atomic event;  // Follows the work of such a stream, which no other thread can name.
  atomic_int calls;     // While any is under way, the stream stays in the list.
  bool used;            // Since the watcher last looked.
  bool forgotten;
  struct batch batch;
};

atomic_int captures;
static _Atomic int64_t gave_up_at, unbounded_until;

// The lock guards the list and its streams, and is never held while waiting or in the driver.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct stream *streams;
static atomic_bool has_watcher;

// Held by the watcher while it uses handles, and by whoever is about to make them unusable.
static pthread_mutex_t handles = PTHREAD_MUTEX_INITIALIZER;
static int pauses;
static word captured[MOST_CAPTURES];  // The streams on which the captures began.

static bool is_per_thread(word handle) { return handle.number == CU_STREAM_PER_THREAD; }

// Outside the relaxed mode, a query is an error while any thread captures.
static int exchange_capture_mode(int mode) {
  DRIVER(cuThreadExchangeStreamCaptureMode, (int *), &mode);
  return mode;
}

static bool is_running(word handle) {
  return DRIVER(cuStreamQuery, (word), handle) == CUDA_ERROR_NOT_READY;
}

static void saw_work_end(void) {
  if (gave_up_at && now() - atomic_exchange(&gave_up_at, 0) < PROMPTLY)
    unbounded_until = now() + UNBOUNDED_FOR;
}

// Returns false if the stream's work outlasts the patience.
static bool drain(word handle) {
  int mode = exchange_capture_mode(CU_STREAM_CAPTURE_MODE_RELAXED);
  bool running = is_running(handle);
  for (int64_t start = running ? now() : 0; running && now() - start < PATIENCE;
       running = is_running(handle)) {
    if (now() - start < SPIN) {
      sched_yield();
    } else {
      sleep_for(NAP);
    }
  }
  exchange_capture_mode(mode);
  return !running;
}

static bool has_work(const struct stream *stream) {
  DRIVER(cuCtxSetCurrent, (void *), stream->context);
  bool running =
      is_per_thread(stream->handle)
          ? stream->event && DRIVER(cuEventQuery, (void *), stream->event) == CUDA_ERROR_NOT_READY
          : is_running(stream->handle);
  DRIVER(cuCtxSetCurrent, (void *), NULL);
  return running;
}

// Only the watcher removes streams, and others add at the front, so it can walk without the lock.
static void remove_if_finished(struct stream *stream) {
  pthread_mutex_lock(&lock);
  bool quiet = !stream->used && stream->calls == 0;
  bool forgotten = stream->forgotten;
  stream->used = false;
  pthread_mutex_unlock(&lock);
  if (!quiet || (!forgotten && (pauses > 0 || captures > 0 || has_work(stream)))) return;

  pthread_mutex_lock(&lock);
  quiet = !stream->used && stream->calls == 0;
  struct stream **link = &streams;
  while (*link != stream) link = &(*link)->next;
  if (quiet) *link = stream->next;
  pthread_mutex_unlock(&lock);
  if (!quiet) return;
  saw_work_end();
  if (stream->event && !forgotten) DRIVER(cuEventDestroy_v2, (void *), stream->event);
  free(stream);
}

static struct stream *first_stream(void) {
  pthread_mutex_lock(&lock);
  struct stream *first = streams;
  pthread_mutex_unlock(&lock);
  return first;
}

static bool is_idle(void) { return !first_stream(); }

static void *watch(void *unused) {
  in_library = true;
  exchange_capture_mode(CU_STREAM_CAPTURE_MODE_RELAXED);
  while (true) {
    sleep_for(clearance_review(is_idle));
    if (unbounded_until && now() > unbounded_until) unbounded_until = 0;
    pthread_mutex_lock(&handles);
    for (struct stream *stream = first_stream(), *next; stream; stream = next) {
      next = stream->next;
      remove_if_finished(stream);
    }
    pthread_mutex_unlock(&handles);
  }
  return unused;
}

// The driver takes itself apart at exit, and the watcher must not be in it then.
static void stop_querying(void) { streams_pause(); }

static void start_watcher(void) {
  // The program's signals are for its own threads.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  int error = pthread_create(&thread, NULL, watch, NULL);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (error) {
    fprintf(stderr, "gpu-sched: no thread to watch the GPU (%s), so process %d stays active\n",
            strerror(error), getpid());
  }
  atexit(stop_querying);
}

static struct stream *find_or_add(word handle, void *context) {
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

static int64_t bound(void) { return unbounded_until ? 0 : budget; }

static bool joins_batch(struct stream *stream, uint64_t kind) {
  int64_t most = bound();
  if (most == 0) stream->batch.count = 0;
  return most == 0 || batch_add(&stream->batch, kind, most);
}

// Waits for the last batch, then for the gate, and starts a new batch. The lock is held on entry
// and on return.
static void wait_for_turn(struct stream *stream, uint64_t kind) {
  do {
    if (stream->batch.count > 0) {
      pthread_mutex_unlock(&lock);
      bool drained = drain(stream->handle);
      pthread_mutex_lock(&lock);
      if (drained) {
        saw_work_end();
        batch_learn(&stream->batch);
      } else {
        gave_up_at = now();
      }
      stream->batch.count = 0;
    }
    pthread_mutex_unlock(&lock);
    clearance_renew();
    if (!has_watcher && !atomic_exchange(&has_watcher, true)) start_watcher();
    pthread_mutex_lock(&lock);
  } while (!joins_batch(stream, kind));
}

struct stream *stream_enter(word handle, uint64_t kind) {
  void *context = current_context();
  pthread_mutex_lock(&lock);
  struct stream *stream = find_or_add(handle, context);
  if (stream) {
    stream->calls++;
    // Each batch starts with a fresh look at the gate.
    bool in_batch = stream->batch.count > 0 || bound() == 0;
    if (!(cleared && in_batch && joins_batch(stream, kind))) wait_for_turn(stream, kind);
    stream->used = true;
  }
  pthread_mutex_unlock(&lock);
  return stream;
}

void stream_leave(struct stream *stream) {
  if (is_per_thread(stream->handle)) {
    void *event = stream->event;
    if (event ||
        DRIVER(cuEventCreate, (void **, int), &event, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS) {
      DRIVER(cuEventRecord, (void *, word), event, stream->handle);
      stream->event = event;
    }
  }
  stream->calls--;
}

// Forgets one stream, or all if the handle is NULL. The caller holds `handles`.
static void forget(const word *handle) {
  pthread_mutex_lock(&lock);
  for (struct stream *stream = streams; stream; stream = stream->next) {
    stream->forgotten |= !handle || stream->handle.number == handle->number;
  }
  pthread_mutex_unlock(&lock);
}

void stream_forget(word handle) {
  if (captures == 0) drain(handle);
  pthread_mutex_lock(&handles);
  forget(&handle);
  pthread_mutex_unlock(&handles);
  stream_end_capture(handle);
}

bool streams_use(const void *context) {
  pthread_mutex_lock(&lock);
  struct stream *stream = streams;
  while (stream && stream->context != context) stream = stream->next;
  pthread_mutex_unlock(&lock);
  return stream;
}

void streams_pause(void) {
  pthread_mutex_lock(&handles);
  pauses++;
  pthread_mutex_unlock(&handles);
}

void streams_resume(bool may_be_gone) {
  pthread_mutex_lock(&handles);
  pauses--;
  if (may_be_gone) {
    forget(NULL);
    captures = 0;
  }
  pthread_mutex_unlock(&handles);
}

void stream_begin_capture(word handle) {
  pthread_mutex_lock(&handles);
  if (captures < MOST_CAPTURES) captured[captures++] = handle;
  pthread_mutex_unlock(&handles);
}

void stream_end_capture(word handle) {
  pthread_mutex_lock(&handles);
  int at = 0;
  while (at < captures && captured[at].number != handle.number) at++;
  if (at < captures) captured[at] = captured[--captures];
  pthread_mutex_unlock(&handles);
}

// The child of a fork has no watcher, and none of its parent's work.
static void after_fork(void) {
  reset_mutex(&lock);
  reset_mutex(&handles);
  for (struct stream *stream = streams; stream; stream = stream->next) {
    stream->forgotten = true;
    stream->calls = 0;
  }
  captures = 0;
  pauses = 0;
  has_watcher = false;
}

__attribute__((constructor)) static void prepare(void) { pthread_atfork(NULL, NULL, after_fork); }
