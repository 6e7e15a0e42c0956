// Connects each slot of exports.S to the driver's function, directly or through a handler.
#include "call.h"
#include "slots.h"

enum { CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM = 2 };

// These four are shared with exports.S.
extern char first_slot[], intercepted[];
void *_Atomic targets[SLOTS];
void *resolve(int slot);
int dispatch(int slot, const word *arguments);

// Two threads may resolve one slot at once, to the same values.
static struct {
  const struct entry_point *_Atomic entry;
  void *_Atomic function;
  atomic_bool per_thread;
} routes[SLOTS];
static atomic_int first_unused = EXPORTED_SLOTS;

static void *address_of(int slot) { return first_slot + (size_t)slot * SLOT_BYTES; }

static void *route(int slot, const struct entry_point *entry, void *function, bool per_thread) {
  routes[slot].entry = entry;
  routes[slot].function = function;
  routes[slot].per_thread = per_thread;
  void *target = entry ? intercepted : function;
  targets[slot] = target;
  return target;
}

void *resolve(int slot) {
  Dl_info export;
  dladdr(address_of(slot), &export);
  const char *name = export.dli_sname;
  bool per_thread = strstr(name, "_ptsz") || strstr(name, "_ptds");
  return route(slot, entry_point_exported_as(name), driver_function(name), per_thread);
}

int dispatch(int slot, const word *arguments) {
  struct call call = {routes[slot].entry, routes[slot].function, routes[slot].per_thread,
                      arguments};
  if (in_library) return proceed(&call);
  in_library = true;
  int status = call.entry->handle(&call);
  in_library = false;
  return status;
}

static void *slot_for(const struct entry_point *entry, void *function, bool per_thread) {
  for (int slot = EXPORTED_SLOTS; slot < first_unused && slot < SLOTS; slot++) {
    if (targets[slot] && routes[slot].function == function && routes[slot].entry == entry &&
        routes[slot].per_thread == per_thread) {
      return address_of(slot);
    }
  }
  int slot = first_unused++;
  if (slot >= SLOTS) {
    fprintf(stderr, "gpu-sched: too many functions to intercept, so %s is not\n", entry->name);
    return function;
  }
  route(slot, entry, function, per_thread);
  return address_of(slot);
}

// A version that is newer than our list may have other arguments. Then it is another function.
static bool is_as_listed(const struct call *call, void *function) {
  const word *asked = call->arguments;
  if (asked[2].integer <= NEWEST_KNOWN) return true;
  void *listed = NULL;
  word arguments[12] = {asked[0], {.pointer = &listed}, {.number = NEWEST_KNOWN}, asked[3]};
  proceed(&(struct call){.function = call->function, .arguments = arguments});
  return listed == function;
}

int get_proc_address(const struct call *call) {
  const char *name = call->arguments[0].pointer;
  void **function = call->arguments[1].pointer;
  int status = proceed(call);
  if (status != CUDA_SUCCESS || !*function) return status;
  const struct entry_point *entry = entry_point_in_version(name, call->arguments[2].integer);
  if (entry && !is_as_listed(call, *function)) entry = entry_point_of_unknown_form(name);
  if (entry) {
    uint64_t flags = call->arguments[3].number;
    *function = slot_for(entry, *function, flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  }
  return status;
}
