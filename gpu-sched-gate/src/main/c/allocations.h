// The memory that is charged, by the names under which the program will free it.
#pragma once

#include "platform.h"

// Each has numbers of its own.
enum name_kind { ADDRESS, ARRAY, PHYSICAL, MAPPING };

// Physical memory can have several names: its handle, once for each retain, and each mapping.
struct allocation {
  int device;
  uint64_t bytes;
  void *context;  // NULL if it outlives contexts.
  atomic_int names;
};

struct name {
  struct name *next;
  enum name_kind kind;
  uint64_t number;
  uint64_t length;  // Of a mapping.
  struct allocation *allocation;
};

// Records memory that has been charged.
void allocations_add(enum name_kind, uint64_t number, int device, uint64_t bytes, void *context);

// Gives the physical memory with some handle one more name, if it is this process's.
void allocations_alias(uint64_t handle, enum name_kind, uint64_t number, uint64_t length);

// Takes a name out before the driver frees it, as another thread may then get the same number.
// Returns NULL for an unknown one. The caller puts it back or drops it.
struct name *allocations_take(enum name_kind, uint64_t number);
void allocations_put(struct name *);

// Refunds the memory if this was its last name. `keep` is as for account_refund.
void allocations_drop(struct name *, bool keep);

// Refunds what was freed with a context.
void allocations_end_with(void *context);
