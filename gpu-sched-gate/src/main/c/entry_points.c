// Which functions of the driver are intercepted. Versions and arguments are from cudaTypedefs.h.
#include "call.h"
#include "settings.h"

// The versions of one function are listed from the oldest to the newest.
static const struct entry_point ALWAYS[] = {
    {"cuGetProcAddress", "", 11030, get_proc_address, 0, 0},
    {"cuGetProcAddress", "_v2", 12000, get_proc_address, 0, 0},

    {"cuLaunchKernel", "", 4000, launch_kernel, 9, 0},
    {"cuLaunchCooperativeKernel", "", 9000, launch_kernel, 9, 0},
    {"cuLaunchKernelEx", "", 11060, launch_configured_kernel, 0, 0},
    {"cuGraphLaunch", "", 10000, launch_graph, 2, 0},
    {"cuLaunchGridAsync", "", 2000, submit_work, 4, 0},
    {"cuLaunchHostFunc", "", 10000, submit_work, 1, 0},
    {"cuLaunchHostFunc", "_v2", 13010, submit_work, 1, 0},

    {"cuMemcpyAsync", "", 4000, submit_work, 4, 3},
    {"cuMemcpyPeerAsync", "", 4000, submit_work, 6, 5},
    {"cuMemcpyHtoDAsync", "_v2", 3020, submit_work, 4, 3},
    {"cuMemcpyDtoHAsync", "_v2", 3020, submit_work, 4, 3},
    {"cuMemcpyDtoDAsync", "_v2", 3020, submit_work, 4, 3},
    {"cuMemcpyHtoAAsync", "_v2", 3020, submit_work, 5, 4},
    {"cuMemcpyAtoHAsync", "_v2", 3020, submit_work, 5, 4},
    {"cuMemcpy2DAsync", "_v2", 3020, submit_work, 2, 0},
    {"cuMemcpy3DAsync", "_v2", 3020, submit_work, 2, 0},
    {"cuMemcpy3DPeerAsync", "", 4000, submit_work, 2, 0},
    {"cuMemcpyBatchAsync", "", 12080, submit_work, 9, 0},
    {"cuMemcpyBatchAsync", "_v2", 13000, submit_work, 8, 0},
    {"cuMemcpy3DBatchAsync", "", 12080, submit_work, 5, 0},
    {"cuMemcpy3DBatchAsync", "_v2", 13000, submit_work, 4, 0},
    {"cuMemcpyWithAttributesAsync", "", 13020, submit_work, 5, 3},
    {"cuMemcpy3DWithAttributesAsync", "", 13020, submit_work, 3, 0},
    {"cuMemsetD8Async", "", 3020, submit_work, 4, 3},
    {"cuMemsetD16Async", "", 3020, submit_work, 4, 3},
    {"cuMemsetD32Async", "", 3020, submit_work, 4, 3},
    {"cuMemsetD2D8Async", "", 3020, submit_work, 6, 0},
    {"cuMemsetD2D16Async", "", 3020, submit_work, 6, 0},
    {"cuMemsetD2D32Async", "", 3020, submit_work, 6, 0},
    {"cuMemPrefetchAsync", "", 8000, submit_work, 4, 2},
    {"cuMemPrefetchAsync", "_v2", 12020, submit_work, 5, 2},
    {"cuMemPrefetchBatchAsync", "", 13000, submit_work, 8, 0},
    {"cuMemDiscardAndPrefetchBatchAsync", "", 13000, submit_work, 8, 0},
    {"cuMemBatchDecompressAsync", "", 12060, submit_work, 5, 0},

    {"cuStreamBeginCapture", "", 10000, begin_capture, 1, 0},
    {"cuStreamBeginCapture", "_v2", 10010, begin_capture, 1, 0},
    {"cuStreamBeginCaptureToGraph", "", 12030, begin_capture, 1, 0},
    {"cuStreamBeginCaptureToCig", "", 13010, begin_capture, 1, 0},
    {"cuStreamEndCapture", "", 10000, end_capture, 1, 0},
    {"cuStreamEndCaptureToCig", "", 13010, end_capture, 1, 0},
    {"cuStreamDestroy", "", 2000, destroy_stream, 1, 0},
    {"cuStreamDestroy", "_v2", 4000, destroy_stream, 1, 0},

    {"cuCtxDestroy", "", 2000, destroy_context, 0, 0},
    {"cuCtxDestroy", "_v2", 4000, destroy_context, 0, 0},
    {"cuCtxDetach", "", 2000, destroy_context, 0, 0},
    {"cuGreenCtxDestroy", "", 12040, destroy_context, 0, 0},
    {"cuDevicePrimaryCtxRelease", "", 7000, release_primary_context, 0, 0},
    {"cuDevicePrimaryCtxRelease", "_v2", 11000, release_primary_context, 0, 0},
    {"cuDevicePrimaryCtxReset", "", 7000, reset_primary_context, 0, 0},
    {"cuDevicePrimaryCtxReset", "_v2", 11000, reset_primary_context, 0, 0},
    {0}};

static const struct entry_point UNDER_A_LIMIT[] = {
    {"cuMemAlloc", "_v2", 3020, allocate, 0, 0},
    {"cuMemAllocManaged", "", 6000, allocate, 0, 0},
    {"cuMemAllocPitch", "_v2", 3020, allocate_pitched, 0, 0},
    {"cuMemAllocAsync", "", 11020, allocate_in_order, 3, 0},
    {"cuMemAllocFromPoolAsync", "", 11020, allocate_in_order, 4, 0},
    {"cuMemFree", "_v2", 3020, free_memory, 0, 0},
    {"cuMemFreeAsync", "", 11020, free_in_order, 0, 0},
    {"cuArrayCreate", "_v2", 3020, create_array, 0, 0},
    {"cuArray3DCreate", "_v2", 3020, create_3d_array, 0, 0},
    {"cuMipmappedArrayCreate", "", 5000, create_mipmapped_array, 0, 0},
    {"cuArrayDestroy", "", 2000, destroy_array, 0, 0},
    {"cuMipmappedArrayDestroy", "", 5000, destroy_array, 0, 0},
    {"cuMemCreate", "", 10020, create_physical, 0, 0},
    {"cuMemRetainAllocationHandle", "", 11000, retain_physical, 0, 0},
    {"cuMemRelease", "", 10020, release_physical, 0, 0},
    {"cuMemMap", "", 10020, map_physical, 0, 0},
    {"cuMemUnmap", "", 10020, unmap_physical, 0, 0},
    {"cuMemGetInfo", "_v2", 3020, get_memory_info, 0, 0},
    {"cuDeviceTotalMem", "_v2", 3020, get_total_memory, 0, 0},
    {0}};

// Any other function whose name starts like these is taken for work on the default stream. That is
// right for the synchronous copies, and holds back what later versions of CUDA add.
static const struct entry_point BY_PREFIX[] = {{"cuLaunch", "", 0, submit_work, 0, 0},
                                               {"cuGraphLaunch", "", 0, submit_work, 0, 0},
                                               {"cuMemcpy", "", 0, submit_work, 0, 0},
                                               {"cuMemset", "", 0, submit_work, 0, 0},
                                               {0}};

// Returns what follows a prefix, or NULL if the text does not start with it.
static const char *after(const char *prefix, const char *text) {
  return text && strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

const struct entry_point *entry_point_of_unknown_form(const char *name) {
  const struct entry_point *entry = BY_PREFIX;
  while (entry->name && !after(entry->name, name)) entry++;
  return entry->name ? entry : NULL;
}

static const struct entry_point *exported_as(const struct entry_point *entry, const char *name) {
  for (; entry->name; entry++) {
    const char *rest = after(entry->suffix, after(entry->name, name));
    if (rest && (!*rest || strcmp(rest, "_ptsz") == 0)) return entry;
  }
  return NULL;
}

static const struct entry_point *in_version(const struct entry_point *entry, const char *name,
                                            int version) {
  const struct entry_point *newest = NULL;
  for (; entry->name; entry++) {
    if (entry->since <= version && strcmp(entry->name, name) == 0) newest = entry;
  }
  return newest;
}

const struct entry_point *entry_point_exported_as(const char *name) {
  const struct entry_point *entry = exported_as(ALWAYS, name);
  if (!entry && settings.memory_limit) entry = exported_as(UNDER_A_LIMIT, name);
  return entry ? entry : entry_point_of_unknown_form(name);
}

const struct entry_point *entry_point_in_version(const char *name, int version) {
  const struct entry_point *entry = in_version(ALWAYS, name, version);
  if (!entry && settings.memory_limit) entry = in_version(UNDER_A_LIMIT, name, version);
  return entry ? entry : entry_point_of_unknown_form(name);
}
