/*
 * Stands in for libnvidia-ml.so.1. Every call looks its answer up afresh in the file
 * stand-in.state beside the library, whose lines are KEY=VALUE, so a test changes the
 * hardware by replacing that file.
 *
 * A handle is a number H above 0, and "index.N=H" puts it at one of NVML's indexes. "H.uuid"
 * and the like describe it, and what is absent is not supported. "H.FUNCTION=STATUS" fails one
 * function and "H.error=STATUS" all; calls that concern no device have the handle 0.
 * XIDs are lines of "H GPU_INSTANCE XID" in stand-in.xids. Calls that must be paired are
 * appended to stand-in.calls.
 */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
  OK = 0,
  UNINITIALIZED = 1,
  INVALID = 2,
  UNSUPPORTED = 3,
  NOT_FOUND = 6,
  TOO_SMALL = 7,
  NOT_LOADED = 9,
  TIMEOUT = 10,
  LOST = 15,
  WRONG_VERSION = 25
};
enum { LINE = 8192, XID_EVENT = 8, MAX_WATCHED = 64 };

typedef unsigned long long u64;
typedef uintptr_t handle;
typedef struct {
  u64 total, free, used;
} memory_v1;
typedef struct {
  unsigned version;
  u64 total, reserved, free, used;
} memory_v2;
typedef struct {
  unsigned gpu, memory;
} utilization;
typedef struct {
  char legacy[16];
  unsigned domain, bus, device, id, subsystem;
  char bus_id[32];
} pci_info;
typedef struct {
  unsigned pid;
  u64 memory;
  unsigned gpu_instance, compute_instance;
} process_info;
typedef struct {
  handle device;
  u64 type, data;
  unsigned gpu_instance, compute_instance;
} event;
typedef struct {
  long offset;
  int count;
  handle watched[MAX_WATCHED];
} event_set;

static _Atomic int users;

static FILE *beside(const char *suffix, const char *mode) {
  Dl_info self;
  char path[LINE];
  dladdr(&users, &self);
  int folder = (int)(strrchr(self.dli_fname, '/') - self.dli_fname);
  snprintf(path, sizeof path, "%.*s/stand-in.%s", folder, self.dli_fname, suffix);
  return fopen(path, mode);
}

static int record(const char *call) {
  FILE *file = beside("calls", "a");
  fprintf(file, "%s\n", call);
  fclose(file);
  return OK;
}

/* Returns the value of a key, valid until this thread's next lookup, or NULL. */
__attribute__((format(printf, 1, 2))) static char *lookup(const char *format, ...) {
  static __thread char line[LINE];
  char key[128], *value = NULL;
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(key, sizeof key, format, arguments);
  va_end(arguments);
  FILE *file = beside("state", "r");
  while (file && !value && fgets(line, sizeof line, file)) {
    if (strncmp(line, key, length) == 0 && line[length] == '=') {
      line[strcspn(line, "\n")] = 0;
      value = line + length + 1;
    }
  }
  if (file) fclose(file);
  return value;
}

static int failure(handle h, const char *function) {
  char *status = lookup("%lu.%s", h, function);
  if (!status) status = lookup("%lu.error", h);
  return status ? atoi(status) : OK;
}

#define ENTER(h)                                                   \
  do {                                                             \
    int status = users > 0 ? failure(h, __func__) : UNINITIALIZED; \
    if (status) return status;                                     \
  } while (0)

static int number(const char *value, unsigned *out) {
  if (!value) return UNSUPPORTED;
  *out = (unsigned)strtoul(value, NULL, 10);
  return OK;
}

/* What follows the NUL is rubbish, which a caller must not read. */
static int text(const char *value, char *out, unsigned size) {
  if (!value) return UNSUPPORTED;
  if (strlen(value) >= size) return TOO_SMALL;
  memset(out, '#', size);
  memcpy(out, value, strlen(value) + 1);
  return OK;
}

static int device(const char *value, handle *out, int otherwise) {
  if (!value) return otherwise;
  *out = strtoul(value, NULL, 10);
  return failure(*out, "handle");
}

const char *nvmlErrorString(int status) {
  return status == LOST ? "GPU is lost" : status == NOT_LOADED ? "\n!!!\nA stub\n!!!\n" : "Refused";
}

int nvmlInit_v2(void) {
  int status = failure(0, __func__);
  if (status) return status;
  users++;
  return record("init");
}

int nvmlShutdown(void) {
  record("shutdown");
  ENTER(0);
  users--;
  return OK;
}

int nvmlSystemGetDriverVersion(char *out, unsigned size) {
  ENTER(0);
  return text(lookup("driver"), out, size);
}
int nvmlDeviceGetCount_v2(unsigned *out) {
  ENTER(0);
  return number(lookup("count"), out);
}
int nvmlDeviceGetHandleByIndex_v2(unsigned i, handle *out) {
  ENTER(0);
  return device(lookup("index.%u", i), out, INVALID);
}
int nvmlDeviceGetUUID(handle h, char *out, unsigned size) {
  ENTER(h);
  return text(lookup("%lu.uuid", h), out, size);
}
int nvmlDeviceGetName(handle h, char *out, unsigned size) {
  ENTER(h);
  return text(lookup("%lu.name", h), out, size);
}
int nvmlDeviceGetPciInfo_v3(handle h, pci_info *out) {
  ENTER(h);
  return text(lookup("%lu.pci", h), out->bus_id, sizeof out->bus_id);
}
int nvmlDeviceGetMinorNumber(handle h, unsigned *out) {
  ENTER(h);
  return number(lookup("%lu.minor", h), out);
}
int nvmlDeviceGetComputeMode(handle h, unsigned *out) {
  ENTER(h);
  return number(lookup("%lu.mode", h), out);
}
int nvmlDeviceGetUtilizationRates(handle h, utilization *out) {
  ENTER(h);
  return number(lookup("%lu.utilization", h), &out->gpu);
}
int nvmlDeviceGetMaxMigDeviceCount(handle h, unsigned *out) {
  ENTER(h);
  *out = 7;
  return OK;
}
int nvmlDeviceGetMigDeviceHandleByIndex(handle h, unsigned i, handle *out) {
  ENTER(h);
  return device(lookup("%lu.mig.%u", h, i), out, NOT_FOUND);
}
int nvmlDeviceGetGpuInstanceId(handle h, unsigned *out) {
  ENTER(h);
  return number(lookup("%lu.gi", h), out);
}
int nvmlDeviceGetComputeInstanceId(handle h, unsigned *out) {
  ENTER(h);
  return number(lookup("%lu.ci", h), out);
}

int nvmlDeviceGetMigMode(handle h, unsigned *current, unsigned *pending) {
  ENTER(h);
  *pending = 1;
  return number(lookup("%lu.mig", h), current);
}

/* "H.memory" is the total, the reserved and the allocated bytes. */
static int memory(handle h, memory_v2 *out) {
  char *value = lookup("%lu.memory", h);
  if (!value || sscanf(value, "%llu %llu %llu", &out->total, &out->reserved, &out->used) != 3)
    return UNSUPPORTED;
  out->free = out->total - out->reserved - out->used;
  return OK;
}

int nvmlDeviceGetMemoryInfo_v2(handle h, memory_v2 *out) {
  ENTER(h);
  return out->version == (sizeof *out | 2u << 24) ? memory(h, out) : WRONG_VERSION;
}

int nvmlDeviceGetMemoryInfo(handle h, memory_v1 *out) {
  ENTER(h);
  memory_v2 all = {0};
  int status = memory(h, &all);
  *out = (memory_v1){all.total, all.free, all.used + all.reserved};
  return status;
}

/* "H.processes" is pairs of a pid and bytes. "H.grow=N" adds N more each time that room runs out.
 */
int nvmlDeviceGetComputeRunningProcesses_v2(handle h, unsigned *count, process_info *out) {
  ENTER(h);
  static __thread unsigned grown;
  unsigned grow = 0, room = *count, pid, found = 0;
  number(lookup("%lu.grow", h), &grow);
  char *value = lookup("%lu.processes", h);
  u64 bytes;
  for (int read; value && sscanf(value, "%u %llu%n", &pid, &bytes, &read) == 2;
       value += read, found++) {
    if (found < room) out[found] = (process_info){pid, bytes, -1u, -1u};
  }
  for (unsigned i = 0; i < grown; i++, found++) {
    if (found < room) out[found] = (process_info){900000 + i, 0, -1u, -1u};
  }
  *count = found;
  grown = found > room ? grown + grow : 0;
  return found > room ? TOO_SMALL : OK;
}

/* "H.numa" is a list of nodes. */
int nvmlDeviceGetMemoryAffinity(handle h, unsigned words, unsigned long *out, unsigned scope) {
  ENTER(h);
  char *value = lookup("%lu.numa", h);
  if (!value || scope != 0) return UNSUPPORTED;
  memset(out, 0, words * sizeof *out);
  unsigned node;
  for (int read; sscanf(value, "%u%n", &node, &read) == 1; value += read) {
    if (node / 64 < words) out[node / 64] |= 1ul << node % 64;
  }
  return OK;
}

/* "H.link.N" is "down", "switch", or the PCI address of a GPU. */
int nvmlDeviceGetNvLinkState(handle h, unsigned link, unsigned *out) {
  ENTER(h);
  char *value = lookup("%lu.link.%u", h, link);
  *out = value && strcmp(value, "down") != 0;
  return value ? OK : link ? INVALID : UNSUPPORTED;
}

int nvmlDeviceGetNvLinkRemoteDeviceType(handle h, unsigned link, unsigned *out) {
  ENTER(h);
  char *value = lookup("%lu.link.%u", h, link);
  *out = value && strcmp(value, "switch") == 0 ? 2 : 0;
  return value ? OK : INVALID;
}

int nvmlDeviceGetNvLinkRemotePciInfo_v2(handle h, unsigned link, pci_info *out) {
  ENTER(h);
  return text(lookup("%lu.link.%u", h, link), out->bus_id, sizeof out->bus_id);
}

int nvmlEventSetCreate(event_set **out) {
  ENTER(0);
  *out = calloc(1, sizeof **out);
  FILE *file = beside("xids", "a");
  (*out)->offset = ftell(file);
  fclose(file);
  return record("create");
}

int nvmlDeviceRegisterEvents(handle h, u64 types, event_set *set) {
  ENTER(h);
  if (types != XID_EVENT || set->count == MAX_WATCHED) return INVALID;
  set->watched[set->count++] = h;
  return record("register");
}

/* Times out long before it was asked to, as the driver may. */
int nvmlEventSetWait_v2(event_set *set, event *out, unsigned millis) {
  ENTER(0);
  event next = {.type = XID_EVENT, .compute_instance = -1u};
  FILE *file = beside("xids", "r");
  int found = 0;
  if (file && fseek(file, set->offset, SEEK_SET) == 0 &&
      fscanf(file, "%lu %u %llu\n", &next.device, &next.gpu_instance, &next.data) == 3) {
    set->offset = ftell(file);
    for (int i = 0; i < set->count; i++) found |= set->watched[i] == next.device;
  }
  if (file) fclose(file);
  if (found) {
    *out = next;
    return OK;
  }
  usleep(millis * 100);
  return TIMEOUT;
}

int nvmlEventSetFree(event_set *set) {
  ENTER(0);
  free(set);
  return record("free");
}
