#include "driver.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "settings.h"

// ForwardingLibrary.java finds the place by this text.
struct settings settings = {.driver = "gpu-sched puts the driver's path here"};

_Thread_local bool in_library;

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

// This takes no lock, since the driver may call us while it loads. To load it twice does no harm.
void *driver_function(const char *name) {
  static void *_Atomic driver;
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
