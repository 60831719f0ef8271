// SPDX-License-Identifier: GPL-2.0-or-later
// Preloaded into slurmctld by fast_periods() in support.py. It makes the monotonic clock run 1,000
// times as fast, which times the plugin's period and nothing of Slurm's. Whenever the plugin waits,
// it notes the bytes of heap in use, now and then, in the file that $HEAP_FILE names.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { kSpeed = 1000, kWaitsBetweenNotes = 100, kBillion = 1000000000 };

int clock_gettime(clockid_t clock, struct timespec* time) {
  if (clock != CLOCK_MONOTONIC) {  // libfaketime may be next
    int (*next)(clockid_t, struct timespec*) = dlsym(RTLD_NEXT, "clock_gettime");
    return next(clock, time);
  }
  const int result = (int)syscall(SYS_clock_gettime, clock, time);
  const long long nanoseconds = (long long)time->tv_nsec * kSpeed;
  time->tv_sec = time->tv_sec * kSpeed + nanoseconds / kBillion;
  time->tv_nsec = nanoseconds % kBillion;
  return result;
}

static void note_heap(void) {
  const struct mallinfo2 heap = mallinfo2();
  FILE* file = fopen(getenv("HEAP_FILE"), "a");
  if (file == NULL) return;
  fprintf(file, "%zu\n", heap.uordblks + heap.hblkhd);
  fclose(file);
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const struct timespec* until) {
  static unsigned waits;
  if (++waits % kWaitsBetweenNotes == 0) note_heap();

  const long long nanoseconds =
      until->tv_sec % kSpeed * (kBillion / kSpeed) + until->tv_nsec / kSpeed;
  const struct timespec real = {until->tv_sec / kSpeed, nanoseconds};
  int (*next)(pthread_cond_t*, pthread_mutex_t*, clockid_t, const struct timespec*) =
      dlsym(RTLD_NEXT, "pthread_cond_clockwait");
  return next(condition, mutex, clock, &real);
}
