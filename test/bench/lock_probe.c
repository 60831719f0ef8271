// SPDX-License-Identifier: GPL-2.0-or-later
/* LD_PRELOAD library for slurmctld 22.05: times any priority plugin without its cooperation.
 *
 *   LD_PRELOAD=./lock_probe.so LOCK_PROBE_LOG=file slurmctld -D
 *
 * "Plugin code" is whatever runs below a priority_g_*() call, or on a thread started from there.
 * Each log line is: kind thread start wall cpu (seconds; start is CLOCK_MONOTONIC).
 *   job_read, job_write      one hold of the job lock by plugin code, not counting the wait for it
 *   assoc_read, assoc_write  one hold of the association lock. Those inside a job-lock hold are
 *                            left out: timing two per job would slow the plugin being measured
 *   factors                  one priority_g_get_priority_factors_list() call (sprio)
 *   set                      one priority_g_set() call; wall time only, as it is so short
 *   save, save_locked        writing a cycle's files, with no Slurm lock or with one
 *   stamp                    either plugin writes priority_last_decay_ran, which ends a cycle
 *   total                    every 20 ms: CPU used so far by all the plugin's threads
 *   lost                     events were dropped
 * thread is "own" for the plugin's threads and "caller" for slurmctld's.
 *
 * LOCK_PROBE_PERIOD=P,T sets PriorityCalcPeriod to P seconds (slurm.conf allows only minutes)
 * for the first T seconds after the plugin loads.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <slurm/slurm.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
  int conf, job, node, part, fed;
} ctld_locks_t;
typedef struct {
  int assoc, file, qos, res, tres, user, wckey;
} assoc_locks_t;
/* Weak, so that programs slurmctld starts still load. */
extern void lock_slurmctld(ctld_locks_t) __attribute__((weak));
extern void unlock_slurmctld(ctld_locks_t) __attribute__((weak));
extern void assoc_mgr_lock(assoc_locks_t*) __attribute__((weak));
extern void assoc_mgr_unlock(assoc_locks_t*) __attribute__((weak));
extern slurm_conf_t slurm_conf __attribute__((weak));

#define REAL(f)                         \
  ({                                    \
    static __typeof__(f)* p;            \
    p ? p : (p = dlsym(RTLD_NEXT, #f)); \
  })
#define MAX_EVENTS 65536
#define MAX_THREADS 256

typedef struct {
  const char* kind;
  bool own;
  double start, wall, cpu;
} event_t;

static __thread __attribute__((tls_model("initial-exec"))) struct {
  bool own, inside;
  pthread_rwlock_t** learn;
  event_t job, assoc, save;
} me;
static pthread_rwlock_t *job_lock, *assoc_lock;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* guards the rest */
static event_t buffers[2][MAX_EVENTS], *events = buffers[0];
static int event_count;
static clockid_t clocks[MAX_THREADS]; /* of the plugin's live threads; 0 is a free slot */
static double exited_cpu;

static double seconds(clockid_t clock) {
  struct timespec t = {0};
  clock_gettime(clock, &t);
  return t.tv_sec + t.tv_nsec * 1e-9;
}

static void begin(event_t* e, const char* kind) {
  *e = (event_t){kind, me.own, seconds(CLOCK_MONOTONIC), 0, seconds(CLOCK_THREAD_CPUTIME_ID)};
}

static void end(event_t* e) {
  /* Wall first: reading the CPU clock is a system call, at which the thread may be preempted. */
  e->wall = seconds(CLOCK_MONOTONIC) - e->start;
  e->cpu = seconds(CLOCK_THREAD_CPUTIME_ID) - e->cpu;
  pthread_mutex_lock(&mutex);
  if (event_count < MAX_EVENTS)
    events[event_count++] = *e;
  else
    events[MAX_EVENTS - 1].kind = "lost";
  pthread_mutex_unlock(&mutex);
  e->kind = NULL;
}

#define ACQUIRE(f, mode)                      \
  int f(pthread_rwlock_t* lock) {             \
    if (me.learn) return *me.learn = lock, 0; \
    int rc = REAL(f)(lock);                   \
    if (me.inside && !rc && !me.job.kind) {   \
      if (lock == job_lock)                   \
        begin(&me.job, "job_" mode);          \
      else if (lock == assoc_lock)            \
        begin(&me.assoc, "assoc_" mode);      \
    }                                         \
    return rc;                                \
  }
ACQUIRE(pthread_rwlock_rdlock, "read")
ACQUIRE(pthread_rwlock_wrlock, "write")

int pthread_rwlock_unlock(pthread_rwlock_t* lock) {
  if (me.learn) return 0;
  /* Stop the clocks first: the thread we wake may take this core. */
  if (lock == job_lock && me.job.kind)
    end(&me.job);
  else if (lock == assoc_lock && me.assoc.kind)
    end(&me.assoc);
  return REAL(pthread_rwlock_unlock)(lock);
}

static void thread_exits(void* slot) {
  pthread_mutex_lock(&mutex);
  exited_cpu += seconds(CLOCK_THREAD_CPUTIME_ID);
  *(clockid_t*)slot = 0;
  pthread_mutex_unlock(&mutex);
}

typedef struct {
  void* (*run)(void*), *arg;
} start_t;

static void* plugin_thread(void* arg) {
  start_t start = *(start_t*)arg;
  clockid_t* volatile slot = clocks;
  void* result;

  free(arg);
  me.own = me.inside = true;
  pthread_mutex_lock(&mutex);
  while (*slot)
    if (++slot == clocks + MAX_THREADS) abort();
  pthread_getcpuclockid(pthread_self(), slot);
  pthread_mutex_unlock(&mutex);
  pthread_cleanup_push(thread_exits, slot);
  result = start.run(start.arg);
  pthread_cleanup_pop(1);
  return result;
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attr, void* (*routine)(void*),
                   void* arg) {
  if (!me.inside) return REAL(pthread_create)(thread, attr, routine, arg);
  start_t* start = malloc(sizeof(*start));
  *start = (start_t){routine, arg};
  return REAL(pthread_create)(thread, attr, plugin_thread, start);
}

static uint32_t usual_period;
static double restore_period_at;

/* Writes the log, so that the measured threads do no I/O. */
static void* reporter(void* log) {
  for (;; nanosleep(&(struct timespec){0, 20000000}, NULL)) {
    pthread_mutex_lock(&mutex);
    event_t *full = events, *last = events + event_count;
    double now = seconds(CLOCK_MONOTONIC), cpu = exited_cpu;
    events = buffers[events == buffers[0]];
    event_count = 0;
    for (int i = 0; i < MAX_THREADS; i++)
      if (clocks[i]) cpu += seconds(clocks[i]);
    pthread_mutex_unlock(&mutex);

    for (event_t* e = full; e < last; e++)
      fprintf(log, "%s %s %.6f %.7f %.7f\n", e->kind, e->own ? "own" : "caller", e->start, e->wall,
              e->cpu);
    fprintf(log, "total own %.6f 0 %.7f\n", now, cpu);
    fflush(log);
    if (usual_period && now > restore_period_at) {
      slurm_conf.priority_calc_period = usual_period;
      usual_period = 0;
    }
  }
  return NULL;
}

static void setup(void) {
  const char *path = getenv("LOCK_PROBE_LOG"), *period = getenv("LOCK_PROBE_PERIOD");
  unsigned length, duration;
  pthread_t id;

  if (!lock_slurmctld || !path) return;
  /* Both locks are static: learn their addresses from a dry run that locks nothing. */
  me.learn = &job_lock;
  lock_slurmctld((ctld_locks_t){.job = 1});
  unlock_slurmctld((ctld_locks_t){.job = 1});
  me.learn = &assoc_lock;
  assoc_mgr_lock(&(assoc_locks_t){.assoc = 1});
  assoc_mgr_unlock(&(assoc_locks_t){.assoc = 1});
  me.learn = NULL;

  if (period && sscanf(period, "%u,%u", &length, &duration) == 2) {
    usual_period = slurm_conf.priority_calc_period;
    restore_period_at = seconds(CLOCK_MONOTONIC) + duration;
    slurm_conf.priority_calc_period = length;
  }
  FILE* log = fopen(path, "we");
  if (!log || pthread_create(&id, NULL, reporter, log)) {
    perror(path);
    exit(1);
  }
}

static bool enter(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  bool was_inside = me.inside;

  pthread_once(&once, setup);
  me.inside = true;
  return was_inside;
}

static void leave(bool* was_inside) { me.inside = *was_inside; }

#define IN_PLUGIN __attribute__((cleanup(leave))) bool was_inside = enter()

int priority_g_init(void) {
  IN_PLUGIN;
  return REAL(priority_g_init)();
}
void priority_g_reconfig(bool clear) {
  IN_PLUGIN;
  REAL(priority_g_reconfig)(clear);
}
void priority_g_job_end(void* job) {
  IN_PLUGIN;
  REAL(priority_g_job_end)(job);
}
/* Not counted as plugin code, so that no lock in it is timed. */
uint32_t priority_g_set(uint32_t last, void* job) {
  __typeof__(priority_g_set)* set = REAL(priority_g_set);
  event_t call = {"set", false, seconds(CLOCK_MONOTONIC), 0, 0};
  uint32_t priority = set(last, job);
  end(&call);
  return priority;
}

static void note_stamp(const char* file) {
  if (!me.own || !strstr(file, "priority_last_decay_ran.new")) return;
  event_t stamp;
  begin(&stamp, "stamp");
  end(&stamp);
}

int creat(const char* file, mode_t mode) {
  note_stamp(file);
  return REAL(creat)(file, mode);
}

int open(const char* file, int oflag, ...) {
  va_list rest;
  va_start(rest, oflag);
  int mode = va_arg(rest, int);
  va_end(rest);
  if (me.own && !me.save.kind && (oflag & O_WRONLY) && strstr(file, "/priority_"))
    begin(&me.save, me.job.kind || me.assoc.kind ? "save_locked" : "save");
  note_stamp(file);
  return REAL(open)(file, oflag, mode);
}

int rename(const char* old, const char* new) {
  int rc = REAL(rename)(old, new);
  if (me.save.kind && strstr(old, "priority_last_decay_ran.new")) end(&me.save);
  return rc;
}

void* priority_g_get_priority_factors_list(void* request, uid_t uid) {
  IN_PLUGIN;
  event_t call;

  begin(&call, "factors");
  void* list = REAL(priority_g_get_priority_factors_list)(request, uid);
  end(&call);
  return list;
}
