// What `run` writes into its copy of this library. Unlike the environment, no program can drop it.
#pragma once

#include <stdint.h>

struct settings {
  int64_t memory_limit;  // For each GPU, or 0 for none.
  char driver[4096];
  char directory[4096];  // Where the sockets are.
};

extern struct settings settings;
