// Handles the calls that take, free or report GPU memory, so that they keep to the limit.
#include "account.h"
#include "allocations.h"
#include "call.h"
#include "settings.h"

enum { CU_MEM_LOCATION_TYPE_DEVICE = 1, CUDA_ARRAY3D_SPARSE = 0x40, CUDA_ARRAY3D_DEFERRED = 0x80 };

// CUDA_ARRAY_DESCRIPTOR, CUDA_ARRAY3D_DESCRIPTOR and the start of CUmemAllocationProp.
struct array {
  uint64_t width, height;
  uint32_t format, channels;
};

struct array_3d {
  uint64_t width, height, depth;
  uint32_t format, channels, flags;
};

struct physical {
  int type, handle_types, location_type, location_id;
};

static int current_device(void) {
  int device = -1;
  DRIVER(cuCtxGetDevice, (int *), &device);
  return device;
}

static uint64_t least(uint64_t one, uint64_t other) { return one < other ? one : other; }

// Every such function returns the new name through its first argument.
static uint64_t result_of(const struct call *call) {
  return *(uint64_t *)call->arguments[0].pointer;
}

static int charged(const struct call *call, enum name_kind kind, int device, uint64_t bytes,
                   void *context) {
  if (!account_charge(device, bytes)) return CUDA_ERROR_OUT_OF_MEMORY;
  int status = proceed(call);
  if (status == CUDA_SUCCESS) {
    allocations_add(kind, result_of(call), device, bytes, context);
  } else {
    account_refund(device, bytes, false);
  }
  return status;
}

static int refunded(const struct call *call, enum name_kind kind, bool keep) {
  struct name *name = allocations_take(kind, call->arguments[0].number);
  int status = proceed(call);
  if (name && status == CUDA_SUCCESS) {
    allocations_drop(name, keep);
  } else if (name) {
    allocations_put(name);
  }
  return status;
}

int allocate(const struct call *call) {
  return charged(call, ADDRESS, current_device(), call->arguments[1].number, current_context());
}

// The memory comes from the stream's device, which need not be the current one.
int allocate_in_order(const struct call *call) {
  void *current = current_context(), *context = current;
  DRIVER(cuStreamGetCtx, (word, void **), call->arguments[call->entry->stream - 1], &context);
  if (context != current) DRIVER(cuCtxPushCurrent_v2, (void *), context);
  int device = current_device();
  if (context != current) DRIVER(cuCtxPopCurrent_v2, (void **), &context);
  return charged(call, ADDRESS, device, call->arguments[1].number, NULL);
}

// The driver chooses the pitch, so the size is known only afterwards.
int allocate_pitched(const struct call *call) {
  int status = proceed(call);
  if (status != CUDA_SUCCESS) return status;
  int device = current_device();
  uint64_t bytes = *(uint64_t *)call->arguments[1].pointer * call->arguments[3].number;
  if (!account_charge(device, bytes)) {
    DRIVER(cuMemFree_v2, (uint64_t), result_of(call));
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  allocations_add(ADDRESS, result_of(call), device, bytes, current_context());
  return status;
}

int free_memory(const struct call *call) { return refunded(call, ADDRESS, false); }

// The pool keeps the memory for its next allocation, and these calls are meant to be quick.
int free_in_order(const struct call *call) { return refunded(call, ADDRESS, true); }

// The driver does not tell an array's size, so it is estimated. The packed and compressed formats
// count a byte for each channel.
static uint64_t bytes_of(const struct array_3d *array) {
  if (!array || array->flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED)) return 0;
  uint32_t format = array->format;
  uint64_t channel = format == 0x03 || format == 0x0a || format == 0x20   ? 4
                     : format == 0x02 || format == 0x09 || format == 0x10 ? 2
                                                                          : 1;
  return channel * array->channels * array->width * (array->height ? array->height : 1) *
         (array->depth ? array->depth : 1);
}

static int charged_array(const struct call *call, uint64_t bytes) {
  return charged(call, ARRAY, current_device(), bytes, current_context());
}

int create_array(const struct call *call) {
  const struct array *flat = call->arguments[1].pointer;
  if (!flat) return proceed(call);
  struct array_3d array = {flat->width, flat->height, 0, flat->format, flat->channels, 0};
  return charged_array(call, bytes_of(&array));
}

int create_3d_array(const struct call *call) {
  return charged_array(call, bytes_of(call->arguments[1].pointer));
}

// In two dimensions, the smaller levels add up to a third of the first.
int create_mipmapped_array(const struct call *call) {
  return charged_array(call, bytes_of(call->arguments[1].pointer) / 3 * 4);
}

int destroy_array(const struct call *call) { return refunded(call, ARRAY, false); }

int create_physical(const struct call *call) {
  const struct physical *where = call->arguments[2].pointer;
  if (!where || where->location_type != CU_MEM_LOCATION_TYPE_DEVICE) return proceed(call);
  return charged(call, PHYSICAL, where->location_id, call->arguments[1].number, NULL);
}

int retain_physical(const struct call *call) {
  int status = proceed(call);
  if (status == CUDA_SUCCESS) allocations_alias(result_of(call), PHYSICAL, result_of(call), 0);
  return status;
}

int release_physical(const struct call *call) { return refunded(call, PHYSICAL, false); }

int map_physical(const struct call *call) {
  const word *a = call->arguments;
  int status = proceed(call);
  if (status == CUDA_SUCCESS) allocations_alias(a[3].number, MAPPING, a[0].number, a[1].number);
  return status;
}

// One call may cover several mappings that lie end to end. The program still owns the addresses
// afterwards, so no other thread gets them meanwhile.
int unmap_physical(const struct call *call) {
  uint64_t address = call->arguments[0].number, end = address + call->arguments[1].number;
  int status = proceed(call);
  struct name *mapping;
  while (status == CUDA_SUCCESS && address < end &&
         (mapping = allocations_take(MAPPING, address))) {
    address += mapping->length;
    allocations_drop(mapping, false);
  }
  return status;
}

int get_memory_info(const struct call *call) {
  uint64_t *available = call->arguments[0].pointer, *total = call->arguments[1].pointer;
  int status = proceed(call);
  if (status != CUDA_SUCCESS) return status;
  if (available) *available = least(*available, account_room(current_device()));
  if (total) *total = least(*total, settings.memory_limit);
  return status;
}

int get_total_memory(const struct call *call) {
  uint64_t *total = call->arguments[0].pointer;
  int status = proceed(call);
  if (status == CUDA_SUCCESS) *total = least(*total, settings.memory_limit);
  return status;
}
