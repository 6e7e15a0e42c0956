// The work that was put on a stream since it was last seen empty, and how long that should take.
//
// A count of launches would be a poor bound: two kernels can take 10 microseconds or a second. So
// each kind of work has an estimate, which is learnt from the time that its batches take. The
// estimates are shared, so callers hold one lock for all batches.
#pragma once

#include "platform.h"

enum { LONGEST_BATCH = 1024 };

// The kind of work whose length is never trusted.
enum { UNKNOWN_KIND = 0 };

struct batch {
  int count;
  int64_t started, expected;
  struct {
    uint64_t kind;
    int64_t expected;
  } items[LONGEST_BATCH];
};

// Returns the kind of some work, from what it runs and its size. Sizes count by powers of two.
static inline uint64_t kind_of(const void *what, uint64_t size) {
  return ((uintptr_t)what << 6 | __builtin_clzll(size | 1)) * 0x9E3779B97F4A7C15 | 1;
}

// Adds work and returns true, unless the batch would then pass a budget. One item always fits.
bool batch_add(struct batch *, uint64_t kind, int64_t budget);

// Learns from a batch that has just been seen to end.
void batch_learn(const struct batch *);
