#include "allocations.h"

#include "account.h"

enum { INDEX_BITS = 14 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct name *chains[1 << INDEX_BITS];
static atomic_bool ever_used;

static struct name **chain_of(uint64_t number) {
  return &chains[number * 0x9E3779B97F4A7C15 >> (64 - INDEX_BITS)];
}

static struct name **find(enum name_kind kind, uint64_t number) {
  struct name **link = chain_of(number);
  while (*link && ((*link)->kind != kind || (*link)->number != number)) link = &(*link)->next;
  return link;
}

void allocations_put(struct name *name) {
  pthread_mutex_lock(&lock);
  ever_used = true;
  name->next = *chain_of(name->number);
  *chain_of(name->number) = name;
  pthread_mutex_unlock(&lock);
}

// If the host is out of memory too, the GPU's memory stays charged, which keeps to the limit.
void allocations_add(enum name_kind kind, uint64_t number, int device, uint64_t bytes,
                     void *context) {
  struct allocation *allocation = malloc(sizeof *allocation);
  struct name *name = malloc(sizeof *name);
  if (!allocation || !name) {
    free(allocation);
    free(name);
    return;
  }
  *allocation = (struct allocation){device, bytes, context, 1};
  *name = (struct name){NULL, kind, number, 0, allocation};
  allocations_put(name);
}

void allocations_alias(uint64_t handle, enum name_kind kind, uint64_t number, uint64_t length) {
  pthread_mutex_lock(&lock);
  const struct name *known = *find(PHYSICAL, handle);
  struct name *name = known ? malloc(sizeof *name) : NULL;
  if (name) {
    *name = (struct name){NULL, kind, number, length, known->allocation};
    name->allocation->names++;
  }
  pthread_mutex_unlock(&lock);
  if (name) allocations_put(name);
}

struct name *allocations_take(enum name_kind kind, uint64_t number) {
  pthread_mutex_lock(&lock);
  struct name **link = find(kind, number), *name = *link;
  if (name) *link = name->next;
  pthread_mutex_unlock(&lock);
  return name;
}

void allocations_drop(struct name *name, bool keep) {
  struct allocation *allocation = name->allocation;
  if (--allocation->names == 0) {
    account_refund(allocation->device, allocation->bytes, keep);
    free(allocation);
  }
  free(name);
}

void allocations_end_with(void *context) {
  if (!context || !ever_used) return;
  pthread_mutex_lock(&lock);
  for (int i = 0; i < 1 << INDEX_BITS; i++) {
    for (struct name **link = &chains[i], *name; (name = *link);) {
      if (name->allocation->context == context) {
        *link = name->next;
        allocations_drop(name, false);
      } else {
        link = &name->next;
      }
    }
  }
  pthread_mutex_unlock(&lock);
}

// The child of a fork has none of its parent's memory.
static void after_fork(void) {
  reset_mutex(&lock);
  if (ever_used) memset(chains, 0, sizeof chains);
}

__attribute__((constructor)) static void prepare(void) { pthread_atfork(NULL, NULL, after_fork); }
