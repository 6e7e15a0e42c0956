// A program that uses CUDA's driver as its input tells it to, and answers each line with one line.
//
// Built with -DLINKED, it is linked to the driver. Otherwise its argument says how to reach that:
// "global", "deep", "proc", "proc-v2", "per-thread", or else a name or path to open.
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define IS(text, other) (strcmp(text, other) == 0)

enum { STEPS_IN_A_MICROSECOND = 100, PER_THREAD = 2, THREADS = 4, FLOAT_FORMAT = 0x20 };

static const char *way;
static void *library, *context, *kernel, *stream, *memory;
static uint32_t *result, seed, expected;

static void *find(const char *name, const char *suffix) {
  void *function = NULL;
  int found;
  if (IS(way, "proc")) {
    ((int (*)())dlsym(library, "cuGetProcAddress"))(name, &function, 11030, 0L);
  } else if (IS(way, "proc-v2") || IS(way, "per-thread")) {
    // The runtime asks this function for itself, and then uses the answer.
    int (*again)();
    ((int (*)())dlsym(library, "cuGetProcAddress_v2"))("cuGetProcAddress", &again, 12000, 0L, NULL);
    again(name, &function, 12000, IS(way, "proc-v2") ? 0L : PER_THREAD, &found);
  } else {
    char exported[128];
    snprintf(exported, sizeof exported, "%s%s", name, suffix);
    function = dlsym(IS(way, "global") ? RTLD_DEFAULT : library, exported);
  }
  return function;
}

#ifdef LINKED
#define CALL(name, suffix, ...) \
  ({                            \
    extern int name##suffix();  \
    name##suffix(__VA_ARGS__);  \
  })
#else
#define CALL(name, suffix, ...) ((int (*)())find(#name, #suffix))(__VA_ARGS__)
#endif

static void start(void) {
#ifndef LINKED
  library = dlopen(
      strstr(way, "libcuda") ? way : "libcuda.so.1",
      RTLD_NOW | (IS(way, "global") ? RTLD_GLOBAL : 0) | (IS(way, "deep") ? RTLD_DEEPBIND : 0));
#endif
  void *module;
  CALL(cuInit, , 0);
  CALL(cuDevicePrimaryCtxRetain, , &context, 0);
  CALL(cuCtxSetCurrent, , context);
  CALL(cuModuleLoadData, , &module, ".entry churn");
  CALL(cuModuleGetFunction, , &kernel, module, "churn");
  result = calloc(1, sizeof *result);
}

static int launch(long count, long micros, bool configured) {
  uint32_t steps = micros * STEPS_IN_A_MICROSECOND, times = 1, plus = 0;
  for (uint32_t step = 0; step < steps; step++) {
    times *= 1664525;
    plus = plus * 1664525 + 1013904223;
  }
  struct {
    unsigned grid[3], block[3], shared;
    void *stream;
  } config = {{1, 1, 1}, {1, 1, 1}, 0, stream};
  void *arguments[] = {&result, &seed, &steps};
  int status = 0;
  for (; count > 0 && status == 0; count--) {
    expected ^= ++seed * times + plus;
    status = configured
                 ? CALL(cuLaunchKernelEx, , &config, kernel, arguments, NULL)
                 : CALL(cuLaunchKernel, , kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL);
  }
  return status;
}

// Destroys each stream while its work is in flight.
static void *use_streams(void *unused) {
  CALL(cuCtxSetCurrent, , context);
  for (int round = 0; round < 50; round++) {
    char from[20000] = {0}, to[sizeof from];
    void *own;
    CALL(cuStreamCreate, , &own, 0);
    for (int copy = 0; copy < 20; copy++) CALL(cuMemcpyHtoDAsync, _v2, to, from, sizeof from, own);
    usleep(round % 5 * 300);
    CALL(cuStreamDestroy, _v2, own);
  }
  return unused;
}

static int allocate(const char *kind, size_t mib) {
  size_t bytes = mib * MIB, pitch;
  struct {
    size_t width, height;
    unsigned format, channels;
  } array = {MIB / sizeof(float), mib, FLOAT_FORMAT, 1};
  int on_device[8] = {1, 0, 1, 0};
  if (IS(kind, "managed")) return CALL(cuMemAllocManaged, , &memory, bytes, 1);
  if (IS(kind, "pitched")) return CALL(cuMemAllocPitch, _v2, &memory, &pitch, MIB - 1, mib, 4);
  if (IS(kind, "ordered")) return CALL(cuMemAllocAsync, , &memory, bytes, stream);
  if (IS(kind, "array")) return CALL(cuArrayCreate, _v2, &memory, &array);
  if (IS(kind, "physical")) return CALL(cuMemCreate, , &memory, bytes, on_device, 0L);
  return CALL(cuMemAlloc, _v2, &memory, bytes);
}

static int release(const char *kind) {
  if (IS(kind, "ordered")) return CALL(cuMemFreeAsync, , memory, stream);
  if (IS(kind, "array")) return CALL(cuArrayDestroy, , memory);
  if (IS(kind, "physical")) return CALL(cuMemRelease, , memory);
  return CALL(cuMemFree, _v2, memory);
}

static long obey(const char *verb, const char *word, long number) {
  static int64_t graph;
  static _Atomic uint32_t flag;
  size_t available, total;
  if (IS(verb, "start")) return start(), getpid();
  if (IS(verb, "launch")) return launch(strtol(word, NULL, 10), number, false);
  if (IS(verb, "launch-ex")) return launch(strtol(word, NULL, 10), number, true);
  if (IS(verb, "clear")) return expected = 0, CALL(cuMemsetD32, _v2, result, 0, (size_t)1);
  if (IS(verb, "check")) {
    uint32_t answer;
    int status = CALL(cuMemcpyDtoH, _v2, &answer, result, sizeof answer);
    return status ? status : answer != expected;
  }
  if (IS(verb, "stream")) return CALL(cuStreamCreate, , &stream, 0);
  if (IS(verb, "begin-capture")) return CALL(cuStreamBeginCapture, _v2, stream, 0);
  if (IS(verb, "end-capture")) return CALL(cuStreamEndCapture, , stream, &graph);
  if (IS(verb, "launch-graph")) return CALL(cuGraphLaunch, , graph, stream);
  if (IS(verb, "allocate")) return allocate(word, number);
  if (IS(verb, "free")) return release(word);
  if (IS(verb, "map")) return CALL(cuMemMap, , MIB, number * MIB, 0L, memory, 0L);
  if (IS(verb, "unmap")) return CALL(cuMemUnmap, , MIB, number * MIB);
  if (IS(verb, "retain-and-release")) {
    CALL(cuDevicePrimaryCtxRetain, , &context, 0);
    return CALL(cuDevicePrimaryCtxRelease, , 0);
  }
  if (IS(verb, "destroy-stream")) {
    void *old = stream;
    stream = NULL;
    return CALL(cuStreamDestroy, _v2, old);
  }
  if (IS(verb, "wait-for-host")) return CALL(cuStreamWaitValue32, _v2, stream, &flag, flag + 1, 0);
  if (IS(verb, "signal")) {
    flag++;
    return 0;
  }
  if (IS(verb, "exec")) return execl("/proc/self/exe", "program", getenv("NEXT_WAY"), NULL);
  if (IS(verb, "reset")) return CALL(cuDevicePrimaryCtxReset, , 0);
  if (IS(verb, "available") || IS(verb, "total")) {
    CALL(cuMemGetInfo, _v2, &available, &total);
    return (long)((IS(verb, "total") ? total : available) / MIB);
  }
  if (IS(verb, "size")) return CALL(cuDeviceTotalMem, _v2, &total, 0), (long)(total / MIB);
  if (IS(verb, "has")) return find(word, "") != NULL;
  if (IS(verb, "float")) return ((int (*)(void *, int, float))find("cuParamSetf", ""))(0, 2, 40.F);
  if (IS(verb, "threads")) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, use_streams, NULL);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    return 0;
  }
  // The child takes the next lines, while the parent waits for it.
  if (IS(verb, "fork") && fork() > 0) wait(NULL);
  if (IS(verb, "become")) return setuid(number);
  if (IS(verb, "user")) return geteuid();
  if (IS(verb, "exit")) exit(0);
  return getpid();
}

int main(int count, char **arguments) {
  way = count > 1 ? arguments[1] : "libcuda.so.1";
  setvbuf(stdin, NULL, _IONBF, 0);
  for (char line[128]; fgets(line, sizeof line, stdin);) {
    char verb[32] = "", word[32] = "", number[32] = "";
    sscanf(line, "%31s %31s %31s", verb, word, number);
    dprintf(STDOUT_FILENO, "%ld\n", obey(verb, word, strtol(*number ? number : word, NULL, 10)));
  }
}
