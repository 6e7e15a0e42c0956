// What version 10.2 of CUDA's runtime needs beyond the rest. Later runtimes check that the driver
// is NVIDIA's own, and this does not pretend to be.
#include <stdio.h>
#include <string.h>

#include "fake.h"

enum { COMPUTE_MODE = 20, CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76, ANY_LIMIT = 1024 };

struct fat_binary {
  int magic, version;
  const char *code;
};

int cuDevicePrimaryCtxRetain(void **context, int device);
int cuModuleLoadData(void **module, const char *ptx);

int cuDeviceGetName(char *name, int length, int device) {
  snprintf(name, length, "Simulated");
  return SUCCESS;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  bool zero = attribute == COMPUTE_MODE || attribute == CAPABILITY_MINOR;
  *value = zero ? 0 : attribute == CAPABILITY_MAJOR ? 7 : ANY_LIMIT;
  return SUCCESS;
}

static int nothing(void) { return SUCCESS; }

static int load_module(void **module, const struct fat_binary *binary) {
  return cuModuleLoadData(module, binary->code);
}

// A profiler would set flags here.
static int get_tool_flags(void **flags, size_t *count) {
  static int zeros[1024];
  *flags = zeros;
  *count = sizeof zeros / sizeof *zeros;
  return SUCCESS;
}

// The runtime keeps one value with the context.
static void *kept;

static int keep(void *context, void *key, void *value) {
  kept = value;
  return SUCCESS;
}

static int get_kept(void **value) {
  *value = kept;
  return kept ? SUCCESS : INVALID_VALUE;
}

// Most tables start with their size.
#define TABLE_BYTES ((void *)(16 * sizeof(void *)))

// The runtime asks for tables of functions by UUID. The first bytes tell these apart.
int cuGetExportTable(const void **table, const char *uuid) {
  static const struct {
    const char *uuid;
    void *functions[16];
  } tables[] = {
      {"\x6b\xd5\xfb\x6c",
       {TABLE_BYTES, load_module, cuDevicePrimaryCtxRetain, NULL, NULL, NULL, load_module,
        nothing}},
      {"\xa0\x94\x79\x8c", {TABLE_BYTES, NULL, get_tool_flags, NULL, NULL, NULL, get_tool_flags}},
      {"\x42\xd8\x5a\x81", {TABLE_BYTES}},
      {"\xc6\x93\x33\x6e", {keep, nothing, get_kept}},
  };
  for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
    if (memcmp(uuid, tables[i].uuid, strlen(tables[i].uuid)) == 0) {
      *table = tables[i].functions;
      return SUCCESS;
    }
  }
  return NOT_FOUND;
}
