// The GPU's memory is address space of the host, which costs nothing until it is touched.
#include <sys/mman.h>

#include "fake.h"

enum { PAGE = 4096, PITCH = 512 };

int cuMemAlloc_v2(char **address, size_t bytes) {
  if (bytes > DEVICE_BYTES) return OUT_OF_MEMORY;
  size_t *header = mmap(NULL, PAGE + bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (header == MAP_FAILED) return OUT_OF_MEMORY;
  *header = PAGE + bytes;
  *address = (char *)header + PAGE;
  return SUCCESS;
}

int cuMemFree_v2(char *address) {
  if (address) munmap(address - PAGE, *(size_t *)(address - PAGE));
  return SUCCESS;
}

// These go through the exports above, as a real driver may, so they must not be counted twice.
int cuMemAllocManaged(char **address, size_t bytes, unsigned flags) {
  return cuMemAlloc_v2(address, bytes);
}

int cuMemAllocPitch_v2(char **address, size_t *pitch, size_t width, size_t height, unsigned size) {
  *pitch = (width + PITCH - 1) / PITCH * PITCH;
  return cuMemAlloc_v2(address, *pitch * height);
}

int cuMemAllocAsync(char **address, size_t bytes, void *stream) {
  return cuMemAlloc_v2(address, bytes);
}

int cuMemFreeAsync(char *address, void *stream) { return cuMemFree_v2(address); }

int cuArrayCreate_v2(char **array, const void *description) { return cuMemAlloc_v2(array, 1); }

int cuArrayDestroy(char *array) { return cuMemFree_v2(array); }

int cuMemCreate(char **handle, size_t bytes, const void *properties, uint64_t flags) {
  return cuMemAlloc_v2(handle, bytes);
}

int cuMemRelease(char *handle) { return cuMemFree_v2(handle); }

int cuMemMap(uint64_t address, size_t bytes, size_t offset, char *handle, uint64_t flags) {
  return SUCCESS;
}

int cuMemUnmap(uint64_t address, size_t bytes) { return SUCCESS; }

int cuMemGetInfo_v2(size_t *available, size_t *total) {
  *available = *total = DEVICE_BYTES;
  return SUCCESS;
}

int cuDeviceTotalMem_v2(size_t *total, int device) {
  *total = DEVICE_BYTES;
  return SUCCESS;
}
