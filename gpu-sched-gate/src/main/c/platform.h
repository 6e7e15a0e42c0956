// The C library as every file here uses it.
#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// These got new versions in glibc 2.32 and 2.34. With the old ones, the library loads under 2.17.
__asm__(
    ".symver dladdr, dladdr@GLIBC_2.2.5\n"
    ".symver dlerror, dlerror@GLIBC_2.2.5\n"
    ".symver dlopen, dlopen@GLIBC_2.2.5\n"
    ".symver dlsym, dlsym@GLIBC_2.2.5\n"
    ".symver pthread_create, pthread_create@GLIBC_2.2.5\n"
    ".symver pthread_sigmask, pthread_sigmask@GLIBC_2.2.5\n");

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

static inline int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * SECOND + time.tv_nsec;
}

// A signal may cut it short, so callers look again at what they wait for.
static inline void sleep_for(int64_t nanos) {
  nanosleep(&(struct timespec){nanos / SECOND, nanos % SECOND}, NULL);
}

// Unlocks a mutex in the child of a fork, where the thread that held it does not exist.
static inline void reset_mutex(pthread_mutex_t *mutex) { pthread_mutex_init(mutex, NULL); }
