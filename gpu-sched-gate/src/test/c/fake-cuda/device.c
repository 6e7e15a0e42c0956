// The GPU, its one context, and the lookup of functions.
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "fake.h"

static const char id[] = "GPU-11111111-1111-1111-1111-111111111111";

_Thread_local void *fake_context;
static _Atomic int64_t *busy_until;
static int log_file = -1;
static atomic_int retains;

int64_t fake_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

int64_t fake_enqueue(int64_t nanos) {
  int64_t now = fake_now(), before = *busy_until, start;
  do {
    start = before > now ? before : now;
  } while (!atomic_compare_exchange_weak(busy_until, &before, start + nanos));
  if (log_file >= 0) dprintf(log_file, "%d %ld %ld %ld\n", getpid(), now, start, start + nanos);
  return start + nanos;
}

static int open_shared(const char *name, int flags) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", getenv("FAKE_CUDA_DIR"), name);
  return open(path, flags | O_CLOEXEC, 0600);
}

static bool names_the_gpu(const char *entry) {
  char *end;
  if (strncmp(entry, "GPU-", 4) == 0) return strncasecmp(entry, id, strcspn(entry, ",")) == 0;
  return strtol(entry, &end, 10) == 0 && end != entry;
}

int cuInit(unsigned flags) {
  const char *list = getenv("CUDA_VISIBLE_DEVICES");
  const char *rest = list ? strchr(list, ',') : NULL;
  if (list && !names_the_gpu(list)) return NO_DEVICE;
  if (rest && names_the_gpu(rest + 1)) return INVALID_DEVICE;
  if (busy_until) return SUCCESS;
  int device = open_shared("device", O_RDWR | O_CREAT);
  if (device < 0 || ftruncate(device, sizeof *busy_until)) return NO_DEVICE;
  busy_until = mmap(NULL, sizeof *busy_until, PROT_READ | PROT_WRITE, MAP_SHARED, device, 0);
  close(device);
  log_file = open_shared("log", O_WRONLY | O_APPEND);
  return SUCCESS;
}

int cuDriverGetVersion(int *version) {
  *version = 13020;
  return SUCCESS;
}

int cuDeviceGetCount(int *count) {
  *count = 1;
  return SUCCESS;
}

int cuDeviceGet(int *device, int ordinal) {
  *device = ordinal;
  return ordinal ? INVALID_DEVICE : SUCCESS;
}

int cuDeviceGetUuid(char *uuid, int device) {
  memset(uuid, 0x11, 16);
  return SUCCESS;
}

int cuDeviceGetUuid_v2(char *uuid, int device) { return cuDeviceGetUuid(uuid, device); }

int cuDevicePrimaryCtxRetain(void **context, int device) {
  retains++;
  *context = &retains;
  return SUCCESS;
}

int cuDevicePrimaryCtxRelease(int device) { return retains-- > 0 ? SUCCESS : INVALID_CONTEXT; }

int cuDevicePrimaryCtxReset(int device) { return SUCCESS; }

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) {
  *flags = 0;
  *active = retains > 0;
  return SUCCESS;
}

int cuCtxSetCurrent(void *context) {
  fake_context = context;
  return SUCCESS;
}

int cuCtxGetCurrent(void **context) {
  *context = fake_context;
  return SUCCESS;
}

int cuCtxGetDevice(int *device) {
  if (fake_context) *device = 0;
  return fake_context ? SUCCESS : INVALID_CONTEXT;
}

// No other function takes a float, which travels in registers of its own.
int cuParamSetf(void *function, int offset, float value) { return (int)value + offset; }

int cuGetProcAddress(const char *name, void **function, int version, uint64_t flags) {
  static const char *const suffixes[] = {"_v2_ptsz", "_v2_ptds", "_ptsz", "_v2", ""};
  // Only the newer runtimes look this up, and they would crash on tables that are meant for 10.2.
  if (strcmp(name, "cuGetExportTable") == 0) return NOT_FOUND;
  Dl_info self;
  dladdr(id, &self);
  void *library = dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  *function = NULL;
  for (size_t i = flags & 2 ? 0 : 3; !*function && i < sizeof suffixes / sizeof *suffixes; i++) {
    char exported[128];
    snprintf(exported, sizeof exported, "%s%s", name, suffixes[i]);
    *function = dlsym(library, exported);
  }
  return *function ? SUCCESS : NOT_FOUND;
}

int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags,
                        int *found) {
  int status = cuGetProcAddress(name, function, version, flags);
  if (found) *found = status != SUCCESS;
  return SUCCESS;
}
