// Launches a kernel through CUDA's runtime, as the code that nvcc generates does. It prints that it
// is ready, and then whether the answer is right.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct dim3 {
  unsigned x, y, z;
};

struct fat_binary {
  int magic, version;
  const void *code, *unused;
};

// NOLINTBEGIN(bugprone-reserved-identifier): the runtime has these names.
void **__cudaRegisterFatBinary(const struct fat_binary *);
void __cudaRegisterFatBinaryEnd(void **);
void __cudaRegisterFunction(void **, const void *key, const char *, const char *, int, void *,
                            void *, void *, void *, void *);
// NOLINTEND(bugprone-reserved-identifier)
int cudaMalloc(void **, size_t);
int cudaMemGetInfo(size_t *, size_t *);
int cudaLaunchKernel(const void *key, struct dim3, struct dim3, void **, size_t, void *);
int cudaMemcpy(void *, const void *, size_t, int kind);

enum { DEVICE_TO_HOST = 2 };

static void check(int status) {
  if (status) {
    printf("error %d\n", status);
    exit(1);
  }
}

int main(void) {
  static const struct fat_binary binary = {0x466243b1, 1, ".entry churn", NULL};
  void **module = __cudaRegisterFatBinary(&binary);
  __cudaRegisterFunction(module, &binary, "churn", "churn", -1, NULL, NULL, NULL, NULL, NULL);
  __cudaRegisterFatBinaryEnd(module);

  void *result, *more;
  size_t available, total;
  check(cudaMalloc(&result, sizeof(uint32_t)));
  check(cudaMemGetInfo(&available, &total));
  printf("ready with %zu MiB, past which comes error %d\n", total >> 20, cudaMalloc(&more, total));
  fflush(stdout);

  uint32_t seed = 7, steps = 1, answer;
  struct dim3 one = {1, 1, 1};
  check(cudaLaunchKernel(&binary, one, one, (void *[]){&result, &seed, &steps}, 0, NULL));
  check(cudaMemcpy(&answer, result, sizeof answer, DEVICE_TO_HOST));
  puts(answer == seed * 1664525 + 1013904223 ? "right" : "wrong");
}
