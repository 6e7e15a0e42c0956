#include "drain.h"

#include <sched.h>

// Work that ends this soon after the program was let go on may have been waiting for the program.
static const int64_t PROMPTLY = 50 * MILLISECOND;
static const int64_t SUSPENSION = 30 * SECOND;

// A sleep would leave the GPU idle for longer than a short batch takes.
static const int64_t SPIN = 2 * MILLISECOND;
static const int64_t NAP = 100 * MICROSECOND;

_Atomic int64_t drain_suspended_until;
static _Atomic int64_t patience = SECOND;
static _Atomic int64_t gave_up_at;

// Whether the last work that was given up on ended promptly. That can be chance, so the next wait
// is of another length, and only a second such end counts.
static atomic_bool suspected;

static int64_t longest_wait(void) { return suspected ? patience * 3 / 2 : patience; }

// Returns false if the work is still running when the wait that began at `start` is given up.
static bool await_end(bool running(word), word work, int64_t start) {
  int mode = exchange_capture_mode(CU_STREAM_CAPTURE_MODE_RELAXED);
  bool ended = !running(work);
  for (; !ended && now() - start < longest_wait(); ended = !running(work)) {
    if (now() - start < SPIN) {
      sched_yield();
    } else {
      sleep_for(NAP);
    }
  }
  exchange_capture_mode(mode);
  return ended;
}

static bool is_event_pending(word event) { return is_pending(event.pointer); }

bool drain(word handle) { return await_end(is_running, handle, now()); }

// Overdue work that ends while the program is held did not wait for it. To be patient for twice as
// long lets such work through more slowly than it ends, so it does not pile up.
static void learn_from_overdue_work(struct stream *stream, int64_t start) {
  if (await_end(is_event_pending, (word){.pointer = stream->overdue_work}, start)) {
    int64_t began = atomic_exchange(&stream->overdue_start, 0);
    if (began && now() - start > PROMPTLY) patience = 2 * (now() - began);
  }
}

bool drain_batch(struct stream *stream, int64_t batch_start) {
  int64_t start = now(), none = 0;
  if (stream->overdue_start) learn_from_overdue_work(stream, start);
  if (await_end(is_running, stream->handle, start)) {
    drain_saw_work_end();
    return true;
  }
  if (atomic_compare_exchange_strong(&stream->overdue_start, &none, batch_start)) {
    record_event(&stream->overdue_work, stream->handle);
  }
  gave_up_at = now();
  return false;
}

void drain_saw_work_end(void) {
  if (!gave_up_at) return;
  bool promptly = now() - atomic_exchange(&gave_up_at, 0) < PROMPTLY;
  if (atomic_exchange(&suspected, promptly) && promptly) drain_suspended_until = now() + SUSPENSION;
}

void drain_review(void) {
  if (drain_suspended_until && now() > drain_suspended_until) drain_suspended_until = 0;
}
