#include "driver.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "settings.h"

// ForwardingLibrary.java finds the place by this text.
struct settings settings = {.driver = "gpu-sched puts the driver's path here"};

_Thread_local bool in_library;
static void *_Atomic driver;

static int unavailable(void) { return CUDA_ERROR_SHARED_OBJECT_INIT_FAILED; }

// `run` takes a process that has mapped the driver, but not this file, to have gone around us.
static void map_marker(void) {
  char path[sizeof settings.directory + sizeof "/marker"];
  snprintf(path, sizeof path, "%s/marker", settings.directory);
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file >= 0) {
    (void)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, file, 0);
    close(file);
  }
}

// A process may go around us and end between two of `run`'s looks, so it leaves word as it ends.
__attribute__((destructor)) static void report_bypass(void) {
  if (!driver && dlopen(settings.driver, RTLD_LAZY | RTLD_NOLOAD)) {
    char path[sizeof settings.directory + sizeof "/bypassed"], pid[16];
    snprintf(path, sizeof path, "%s/bypassed", settings.directory);
    snprintf(pid, sizeof pid, "%d", getpid());
    (void)!symlink(pid, path);
  }
}

// This takes no lock, since the driver may call us while it loads. To load it twice does no harm.
void *driver_function(const char *name) {
  if (!driver) {
    map_marker();
    driver = dlopen(settings.driver, RTLD_LAZY | RTLD_LOCAL);
    if (!driver) {
      fprintf(stderr, "gpu-sched: cannot load the CUDA driver: %s\n", dlerror());
      return unavailable;
    }
  }
  void *function = dlsym(driver, name);
  return function ? function : (void *)unavailable;
}

void *current_context(void) {
  void *context = NULL;
  DRIVER(cuCtxGetCurrent, (void **), &context);
  return context;
}

int exchange_capture_mode(int mode) {
  DRIVER(cuThreadExchangeStreamCaptureMode, (int *), &mode);
  return mode;
}

bool is_running(word stream) {
  return DRIVER(cuStreamQuery, (word), stream) == CUDA_ERROR_NOT_READY;
}

void record_event(void *_Atomic *event, word stream) {
  void *made = *event;
  if (made ||
      DRIVER(cuEventCreate, (void **, int), &made, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS) {
    DRIVER(cuEventRecord, (void *, word), made, stream);
    *event = made;
  }
}

bool is_pending(void *event) {
  return event && DRIVER(cuEventQuery, (void *), event) == CUDA_ERROR_NOT_READY;
}

void destroy_event(void *event) {
  if (event) DRIVER(cuEventDestroy_v2, (void *), event);
}
