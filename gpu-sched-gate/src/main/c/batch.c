#include "batch.h"

enum { INDEX_BITS = 12 };

// With the budget beside higher work, new work goes alone, and no batch has more than 62 items.
static const int64_t FIRST_ESTIMATE = 500 * MICROSECOND;
static const int64_t LEAST_ESTIMATE = 8 * MICROSECOND;

static struct estimate {
  uint64_t kind;
  int64_t nanos;
} estimates[1 << INDEX_BITS];

static struct estimate *place_of(uint64_t kind) { return &estimates[kind >> (64 - INDEX_BITS)]; }

bool batch_add(struct batch *batch, uint64_t kind, int64_t budget) {
  const struct estimate *known = place_of(kind);
  int64_t expected = kind != UNKNOWN_KIND && known->kind == kind ? known->nanos : FIRST_ESTIMATE;
  if (batch->count == 0) {
    batch->started = now();
    batch->expected = 0;
  } else if (batch->count == LONGEST_BATCH || batch->expected + expected > budget) {
    return false;
  }
  batch->items[batch->count].kind = kind;
  batch->items[batch->count++].expected = expected;
  batch->expected += expected;
  return true;
}

// The time includes any pauses of the program, so an estimate errs on the side of small batches.
void batch_learn(const struct batch *batch) {
  if (batch->count == 0) return;
  double factor = (double)(now() - batch->started) / (double)batch->expected;
  for (int i = 0; i < batch->count; i++) {
    uint64_t kind = batch->items[i].kind;
    int64_t nanos = (int64_t)((double)batch->items[i].expected * factor);
    *place_of(kind) = (struct estimate){kind, nanos > LEAST_ESTIMATE ? nanos : LEAST_ESTIMATE};
  }
}
