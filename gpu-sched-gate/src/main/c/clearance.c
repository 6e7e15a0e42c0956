#include "clearance.h"

#include <fcntl.h>
#include <limits.h>

#include "connection.h"

// The messages are those of WorkServer.java, and the answer is that of Clearance.java.
enum { ASK = -1, ASK_MIDWAY = -2, BUSY = -3 };
enum { MOST_WATCHES = 64, WATCHED_BYTES = 56 };

struct terms {
  int64_t budget, lifetime, review_interval;
  int32_t outlasts_idleness, watch_count;
};

struct watch {
  int32_t offset, path_length;
  char expected[WATCHED_BYTES];
};

static const struct terms WITHOUT_RUN = {0, SECOND, 100 * MILLISECOND, true, 0};

atomic_bool cleared;
_Atomic int64_t budget;

// The lock guards all below it, and is held while waiting for an answer.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t became_busy = PTHREAD_COND_INITIALIZER;
static struct connection run = {"work", -1, false};
static bool busy;
static struct terms terms;
static int64_t expiry;
static struct watch watches[MOST_WATCHES];
static int files[MOST_WATCHES], watch_count;

static void forget_answer(void) {
  cleared = false;
  expiry = 0;
  while (watch_count > 0) close(files[--watch_count]);
}

static bool receive_watches(void) {
  while (watch_count < terms.watch_count) {
    struct watch *watch = &watches[watch_count];
    char path[PATH_MAX] = {0};
    if (!connection_receive(&run, watch, sizeof *watch) ||
        !connection_receive(&run, path, watch->path_length)) {
      return false;
    }
    files[watch_count++] = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  }
  return true;
}

static void ask(int64_t message) {
  do {
    forget_answer();
    if (!connection_ask(&run, &message, sizeof message, &terms, sizeof terms)) terms = WITHOUT_RUN;
  } while (!receive_watches());
  budget = terms.budget;
  expiry = now() + terms.lifetime;
}

// The file is read and not mapped, since anyone who cut it short would then crash the program.
static bool answer_stands(void) {
  for (int i = 0; i < watch_count; i++) {
    char found[WATCHED_BYTES];
    if (pread(files[i], found, sizeof found, watches[i].offset) != sizeof found ||
        memcmp(found, watches[i].expected, sizeof found) != 0) {
      return false;
    }
  }
  return now() < expiry;
}

static bool tell(int64_t message) {
  return run.socket < 0 || connection_send(&run, &message, sizeof message);
}

void clearance_renew(bool midway) {
  pthread_mutex_lock(&lock);
  if (!answer_stands() || !(busy || (terms.outlasts_idleness && tell(BUSY)))) {
    ask(midway ? ASK_MIDWAY : ASK);
  }
  if (!busy) pthread_cond_signal(&became_busy);
  busy = true;
  if (!cleared) cleared = true;
  pthread_mutex_unlock(&lock);
}

int64_t clearance_review(bool is_idle(void)) {
  // Only the caller takes streams off the list, so if that is empty below, it was so by now.
  int64_t idle_since = now();
  pthread_mutex_lock(&lock);
  if (!answer_stands() || connection_was_ended(&run)) forget_answer();
  if (is_idle()) {
    // Work that comes after the second look finds the flag down, and so waits for the lock.
    cleared = false;
    if (is_idle()) {
      if (!tell(idle_since)) forget_answer();
      busy = false;
    }
  }
  while (!busy) pthread_cond_wait(&became_busy, &lock);
  int64_t interval = terms.review_interval;
  pthread_mutex_unlock(&lock);
  return interval;
}

// A child that kept the socket would hide its parent's death.
static void after_fork(void) {
  reset_mutex(&lock);
  pthread_cond_init(&became_busy, NULL);
  connection_close(&run);
  forget_answer();
  busy = false;
}

__attribute__((constructor)) static void prepare(void) { pthread_atfork(NULL, NULL, after_fork); }
