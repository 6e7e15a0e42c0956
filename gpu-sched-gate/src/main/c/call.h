// A call of the program that this library handles.
#pragma once

#include "driver.h"

struct call {
  const struct entry_point *entry;
  void *function;   // The driver's.
  bool per_thread;  // Whether stream 0 means the thread's own default stream.
  const word *arguments;
};

typedef int handler(const struct call *call);

// One version of a function of the driver.
struct entry_point {
  const char *name;    // As cuGetProcAddress takes it.
  const char *suffix;  // What the exported name has in addition.
  int since;           // The version of CUDA that brought it.
  handler *handle;
  // Which arguments are the stream and the size of the work, counted from 1. 0 is for none.
  int stream, size;
};

// The newest version of CUDA whose functions are listed.
enum { NEWEST_KNOWN = 13020 };

// These return NULL for a function that is only forwarded.
const struct entry_point *entry_point_exported_as(const char *name);
const struct entry_point *entry_point_in_version(const char *name, int version);
const struct entry_point *entry_point_of_unknown_form(const char *name);

// Passes a call on to the driver.
static inline int proceed(const struct call *call) {
  const word *a = call->arguments;
  int (*function)(word, word, word, word, word, word, word, word, word, word, word, word) =
      call->function;
  return function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11]);
}

// In dispatch.c.
handler get_proc_address;

// In work.c.
handler launch_kernel, launch_configured_kernel, launch_graph, submit_work;
handler begin_capture, end_capture, destroy_stream;

// In contexts.c.
handler destroy_context, release_primary_context, reset_primary_context;

// In memory.c.
handler allocate, allocate_pitched, allocate_in_order, create_array, create_3d_array;
handler create_mipmapped_array, free_memory, free_in_order, destroy_array;
handler create_physical, retain_physical, release_physical, map_physical, unmap_physical;
handler get_memory_info, get_total_memory;
