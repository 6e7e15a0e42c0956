// A program that knows nothing of gpu-sched. It runs the kernel of churn.ptx in one of four roles,
// and prints its findings as lines of numbers.
//
//   scene API PTX online STEPS REQUESTS PAUSE_MILLIS   the latency of each request
//   scene API PTX batch STEPS                          steps of 21 kernels, until its input ends
//   scene API PTX memory                               what it sees of a memory limit
//   scene API PTX launches                             the time of a launch that does no work
//
// API is "driver", or the path of CUDA's runtime, which must be 12.8 or later. Both are reached by
// name, so this is built without the toolkit.
#include <dlfcn.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BLOCKS = 128, THREADS = 256, KERNELS_IN_A_REQUEST = 10, KERNELS_IN_A_STEP = 21 };
enum { DEVICE_TO_HOST = 2, TIMED_LAUNCHES = 100000, TIMED_ROUNDS = 200 };

struct dim3 {
  unsigned x, y, z;
};

static bool on_runtime;
static void *cuda, *kernel, *result;

static void fail(const char *what, int status) {
  printf("%s gave error %d\n", what, status);
  exit(1);
}

// Calls CUDA and returns the status. TRY leaves it to the caller, and CALL ends the program.
#define TRY(name, types, ...)                      \
  ({                                               \
    static int(*entry) types;                      \
    if (!entry) entry = dlsym(cuda, #name);        \
    if (!entry) fail("the lookup of " #name, 500); \
    entry(__VA_ARGS__);                            \
  })
#define CALL(name, types, ...)                  \
  do {                                          \
    int status = TRY(name, types, __VA_ARGS__); \
    if (status) fail(#name, status);            \
  } while (0)

static int allocate(void **memory, size_t bytes) {
  return on_runtime ? TRY(cudaMalloc, (void **, size_t), memory, bytes)
                    : TRY(cuMemAlloc_v2, (void **, size_t), memory, bytes);
}

static void start(const char *api, const char *ptx) {
  on_runtime = strcmp(api, "driver") != 0;
  cuda = dlopen(on_runtime ? api : "libcuda.so.1", RTLD_NOW);
  if (!cuda) fail(dlerror(), 0);
  void *context, *module;
  if (on_runtime) {
    CALL(cudaSetDevice, (int), 0);
    CALL(cudaLibraryLoadData, (void **, const char *, void *, void *, int, void *, void *, int),
         &module, ptx, NULL, NULL, 0, NULL, NULL, 0);
    CALL(cudaLibraryGetKernel, (void **, void *, const char *), &kernel, module, "churn");
  } else {
    CALL(cuInit, (unsigned), 0);
    CALL(cuDevicePrimaryCtxRetain, (void **, int), &context, 0);
    CALL(cuCtxSetCurrent, (void *), context);
    CALL(cuModuleLoadData, (void **, const char *), &module, ptx);
    CALL(cuModuleGetFunction, (void **, void *, const char *), &kernel, module, "churn");
  }
  int status = allocate(&result, sizeof(uint32_t));
  if (status) fail("the first allocation", status);
}

static void launch(unsigned blocks, unsigned threads, uint32_t seed, uint32_t steps) {
  void *arguments[] = {&result, &seed, &steps};
  if (on_runtime) {
    CALL(cudaLaunchKernel, (void *, struct dim3, struct dim3, void **, size_t, void *), kernel,
         (struct dim3){blocks, 1, 1}, (struct dim3){threads, 1, 1}, arguments, 0, NULL);
  } else {
    CALL(cuLaunchKernel, (void *, int, int, int, int, int, int, int, void *, void **, void **),
         kernel, blocks, 1, 1, threads, 1, 1, 0, NULL, arguments, NULL);
  }
}

// Launches kernels with the seeds 0, 1 and so on, and waits for their answer.
static uint32_t compute(int kernels, uint32_t steps) {
  uint32_t answer;
  if (on_runtime) {
    CALL(cudaMemset, (void *, int, size_t), result, 0, sizeof answer);
  } else {
    CALL(cuMemsetD32_v2, (void *, unsigned, size_t), result, 0, 1);
  }
  for (int seed = 0; seed < kernels; seed++) launch(BLOCKS, THREADS, seed, steps);
  if (on_runtime) {
    CALL(cudaMemcpy, (void *, void *, size_t, int), &answer, result, sizeof answer, DEVICE_TO_HOST);
  } else {
    CALL(cuMemcpyDtoH_v2, (void *, void *, size_t), &answer, result, sizeof answer);
  }
  return answer;
}

static uint32_t right_answer(int kernels, uint32_t steps) {
  uint32_t times = 1, plus = 0, answer = 0;
  for (uint32_t step = 0; step < steps; step++) {
    times *= 1664525;
    plus = plus * 1664525 + 1013904223;
  }
  for (int seed = 0; seed < kernels; seed++) {
    for (uint32_t thread = 0; thread < BLOCKS * THREADS; thread++) {
      answer ^= (seed + thread) * times + plus;
    }
  }
  return answer;
}

static long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

// Prints when each request began and ended, and 1 if its answer was wrong. The first is a warm-up.
static void serve(uint32_t steps, long requests, long pause_millis) {
  uint32_t right = right_answer(KERNELS_IN_A_REQUEST, steps);
  compute(KERNELS_IN_A_REQUEST, steps);
  for (long request = 0; request < requests; request++) {
    // The pauses vary by half either way, so that requests meet batch work at any point.
    usleep(pause_millis * (500 + request * 619 % 1000));
    long began = now();
    bool wrong = compute(KERNELS_IN_A_REQUEST, steps) != right;
    printf("%ld %ld %d\n", began, now(), wrong);
  }
}

// Prints the same for each step. The first line is printed at once, to say that it runs.
static void train(uint32_t steps) {
  uint32_t right = right_answer(KERNELS_IN_A_STEP, steps);
  for (long step = 0; poll(&(struct pollfd){.events = POLLIN}, 1, 0) == 0; step++) {
    long began = now();
    bool wrong = compute(KERNELS_IN_A_STEP, steps) != right;
    printf("%ld %ld %d\n", began, now(), wrong);
    if (step == 0) fflush(stdout);
  }
}

// Prints the total, and the statuses of an allocation of that much and of half as much.
static void probe_memory(void) {
  size_t available, total;
  void *memory;
  if (on_runtime) {
    CALL(cudaMemGetInfo, (size_t *, size_t *), &available, &total);
  } else {
    CALL(cuMemGetInfo_v2, (size_t *, size_t *), &available, &total);
  }
  int all = allocate(&memory, total);
  printf("%zu %d %d\n", total, all, allocate(&memory, total / 2));
}

// Prints the nanoseconds that a thousand launches take, for each round.
static void time_launches(void) {
  for (int round = 0; round < TIMED_ROUNDS; round++) {
    long began = now();
    for (int i = 0; i < TIMED_LAUNCHES; i++) launch(1, 1, 0, 1);
    printf("%ld\n", (now() - began) / (TIMED_LAUNCHES / 1000));
  }
}

int main(int count, char **words) {
  long numbers[3] = {0};
  if (count < 4) fail("the command line", 1);
  for (int i = 4; i < count && i < 7; i++) numbers[i - 4] = strtol(words[i], NULL, 10);
  start(words[1], words[2]);
  if (strcmp(words[3], "online") == 0) serve(numbers[0], numbers[1], numbers[2]);
  if (strcmp(words[3], "batch") == 0) train(numbers[0]);
  if (strcmp(words[3], "memory") == 0) probe_memory();
  if (strcmp(words[3], "launches") == 0) time_launches();
}
