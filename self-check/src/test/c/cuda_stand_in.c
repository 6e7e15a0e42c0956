/*
 * Stands in for libcuda.so.1 with one GPU, on which a kernel takes a microsecond for each 100
 * steps, and processes take turns through the lock file in $STAND_IN_LOCK.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/file.h>
#include <unistd.h>

static const char id[] = "GPU-11111111-1111-1111-1111-111111111111";
static int lock;

static int names_the_gpu(const char *entry) {
  char *end;
  if (strncmp(entry, "GPU-", 4) == 0) return strncasecmp(entry, id, strcspn(entry, ",")) == 0;
  return strtol(entry, &end, 10) == 0 && end != entry;
}

int cuInit(unsigned flags) {
  const char *list = getenv("CUDA_VISIBLE_DEVICES");
  const char *rest = list ? strchr(list, ',') : NULL;
  lock = open(getenv("STAND_IN_LOCK"), O_CREAT | O_RDWR, 0600);
  if (list && !names_the_gpu(list)) return 100;
  return rest && names_the_gpu(rest + 1) ? 101 : 0;
}

int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return ordinal ? 101 : 0; }
int cuDeviceGetUuid_v2(char *uuid, int device) { memset(uuid, 0x11, 16); return 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = &lock; return 0; }
int cuCtxSetCurrent(void *context) { return context == &lock ? 0 : 201; }
int cuModuleLoadData(void **module, const char *ptx) { return strstr(ptx, ".entry churn") ? 0 : 218; }
int cuModuleGetFunction(void **function, void *module, const char *name) { return strcmp(name, "churn") ? 500 : 0; }
int cuMemAlloc_v2(void **address, size_t size) { *address = malloc(size); return 0; }
int cuMemsetD32_v2(unsigned *address, unsigned value, size_t count) { *address = value; return 0; }
int cuMemcpyDtoH_v2(void *to, void *from, size_t size) { memcpy(to, from, size); return 0; }

int cuLaunchKernel(void *function, unsigned blocks, int gy, int gz, unsigned threads, int by, int bz,
                   int shared, void *stream, void **arguments, void **extra) {
  unsigned *result = *(unsigned **)arguments[0];
  unsigned seed = *(unsigned *)arguments[1], steps = *(unsigned *)arguments[2], times = 1, plus = 0;
  for (unsigned step = 0; step < steps; step++) {
    times *= 1664525;
    plus = plus * 1664525 + 1013904223;
  }
  for (unsigned thread = 0; thread < blocks * threads; thread++) *result ^= (seed + thread) * times + plus;
  flock(lock, LOCK_EX);
  usleep(steps / 100);
  return flock(lock, LOCK_UN);
}
