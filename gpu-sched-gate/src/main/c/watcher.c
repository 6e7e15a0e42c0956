#include "watcher.h"

#include "clearance.h"
#include "drain.h"

// Held by the watcher while it uses handles, and guards the count of pauses.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int pauses;
static atomic_bool started;

static bool has_work(const struct stream *stream) {
  DRIVER(cuCtxSetCurrent, (void *), stream->context);
  bool running =
      is_per_thread(stream->handle) ? is_pending(stream->last_work) : is_running(stream->handle);
  DRIVER(cuCtxSetCurrent, (void *), NULL);
  return running;
}

static void remove_if_finished(struct stream *stream) {
  pthread_mutex_lock(&streams_lock);
  bool quiet = !stream->used && stream->calls == 0;
  bool forgotten = stream->forgotten;
  stream->used = false;
  pthread_mutex_unlock(&streams_lock);
  if (quiet && (forgotten || (pauses == 0 && !has_work(stream))) && streams_remove(stream)) {
    drain_saw_work_end();
  }
}

static bool is_idle(void) { return !streams_first(); }

static void *watch(void *unused) {
  in_library = true;
  exchange_capture_mode(CU_STREAM_CAPTURE_MODE_RELAXED);
  while (true) {
    sleep_for(clearance_review(is_idle));
    drain_review();
    pthread_mutex_lock(&lock);
    for (struct stream *stream = streams_first(), *next; stream; stream = next) {
      next = stream->next;
      remove_if_finished(stream);
    }
    pthread_mutex_unlock(&lock);
  }
  return unused;
}

void watcher_start(void) {
  if (started || atomic_exchange(&started, true)) return;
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
  // The driver takes itself apart at exit, and the watcher must not be in it then.
  atexit(watcher_pause);
}

void watcher_pause(void) {
  pthread_mutex_lock(&lock);
  pauses++;
  pthread_mutex_unlock(&lock);
}

void watcher_resume(void) {
  pthread_mutex_lock(&lock);
  pauses--;
  pthread_mutex_unlock(&lock);
}

static void after_fork(void) {
  reset_mutex(&lock);
  pauses = 0;
  started = false;
}

__attribute__((constructor)) static void prepare(void) { pthread_atfork(NULL, NULL, after_fork); }
