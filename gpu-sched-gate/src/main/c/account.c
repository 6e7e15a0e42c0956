#include "account.h"

#include "connection.h"
#include "driver.h"
#include "settings.h"

enum { MOST_DEVICES = 64 };

// These are the messages of MemoryServer.java.
struct request {
  int64_t total, ordinal;
  char uuid[16];
};

struct answer {
  int64_t leased, room;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct connection run = {"memory", -1, false};
static int64_t used[MOST_DEVICES], leased[MOST_DEVICES];

// Asks for a new total, and returns how much more could be leased. With nobody to ask,
// this process still keeps to the limit by itself.
static int64_t lease(int device, int64_t total) {
  struct request request = {total, device, {0}};
  DRIVER(cuDeviceGetUuid, (char *, int), request.uuid, device);
  struct answer answer;
  if (!connection_ask(&run, &request, sizeof request, &answer, sizeof answer)) {
    answer = (struct answer){total, INT64_MAX};
  }
  leased[device] = answer.leased;
  return answer.room;
}

static bool exists(int device) { return device >= 0 && device < MOST_DEVICES; }

bool account_charge(int device, uint64_t bytes) {
  if (!exists(device)) return true;  // The driver will refuse the call, and say why.
  pthread_mutex_lock(&lock);
  bool fits = bytes <= (uint64_t)(settings.memory_limit - used[device]);
  if (fits) {
    int64_t total = used[device] + (int64_t)bytes;
    if (total > leased[device]) lease(device, total);
    fits = total <= leased[device];
    if (fits) used[device] = total;
  }
  pthread_mutex_unlock(&lock);
  return fits;
}

void account_refund(int device, uint64_t bytes, bool keep) {
  if (!exists(device)) return;
  pthread_mutex_lock(&lock);
  used[device] -= (int64_t)bytes;
  if (!keep) lease(device, used[device]);
  pthread_mutex_unlock(&lock);
}

uint64_t account_room(int device) {
  if (!exists(device)) return 0;
  pthread_mutex_lock(&lock);
  int64_t room = lease(device, used[device]), own = settings.memory_limit - used[device];
  pthread_mutex_unlock(&lock);
  return room < own ? room : own;
}

static void after_fork(void) {
  reset_mutex(&lock);
  connection_close(&run);
  memset(used, 0, sizeof used);
  memset(leased, 0, sizeof leased);
}

__attribute__((constructor)) static void prepare(void) { pthread_atfork(NULL, NULL, after_fork); }
