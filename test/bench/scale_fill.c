// SPDX-License-Identifier: GPL-2.0-or-later
/* LD_PRELOAD library with which big_queue.py populates slurmctld 22.05.
 *
 * It answers passwd lookups for users u0, u1, ... (scanning /etc/passwd for each is quadratic).
 * With SCALE_FILL=pending,running,users,fanout,partitions it also creates the jobs at startup,
 * through the function that the submit RPC calls. They are allocations without a script, so they
 * need no files and can "run" on nodes that have no slurmd.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pwd.h>
#include <slurm/slurm.h>
#include <stdlib.h>

#define FIRST_UID 100000
#define REAL(f) ((__typeof__(f)*)dlsym(RTLD_NEXT, #f))
#define WEAK __attribute__((weak))

typedef struct {
  int conf, job, node, part, fed;
} ctld_locks_t;
WEAK void lock_slurmctld(ctld_locks_t);
WEAK void unlock_slurmctld(ctld_locks_t);
WEAK int validate_job_create_req(job_desc_msg_t*, uid_t, char**);
WEAK int job_allocate(job_desc_msg_t*, int immediate, int will_run, void* response, int allocate,
                      uid_t, bool cron, void** job, char** error, uint16_t protocol);
WEAK int select_nodes(void* job, bool test_only, void* nodes, char** error, bool submission,
                      uint32_t by);
WEAK int acct_policy_handle_accrue_time(void* job, bool locked);
WEAK int dump_all_job_state(void);
WEAK int dump_all_node_state(void);
WEAK void* bit_pick_cnt(void* bits, int64_t);
WEAK void bit_copybits(void*to, void*from), slurm_xfree(void**);
WEAK void* slurm_xcalloc(size_t, size_t, bool clear, bool try, const char*, int, const char*);
WEAK char* xstrdup_printf(const char*, ...);
WEAK void slurm_free_job_desc_msg(job_desc_msg_t*), slurm_init_job_desc_msg(job_desc_msg_t*);
WEAK void fatal(const char*, ...);

int getpwuid_r(uid_t uid, struct passwd* resultbuf, char* buffer, size_t buflen,
               struct passwd** result) {
  if (uid < FIRST_UID || uid >= 100 * FIRST_UID)
    return REAL(getpwuid_r)(uid, resultbuf, buffer, buflen, result);
  snprintf(buffer, buflen, "u%u", uid - FIRST_UID);
  *resultbuf = (struct passwd){buffer, "x", uid, 100, "", "/tmp", "/bin/sh"};
  *result = resultbuf;
  return 0;
}

int getpwnam_r(const char* name, struct passwd* resultbuf, char* buffer, size_t buflen,
               struct passwd** result) {
  unsigned n;

  if (sscanf(name, "u%u", &n) == 1)
    return getpwuid_r(FIRST_UID + n, resultbuf, buffer, buflen, result);
  return REAL(getpwnam_r)(name, resultbuf, buffer, buflen, result);
}

static unsigned pick(unsigned n) {
  static unsigned short seed[3] = {1, 2, 3};
  return erand48(seed) * n;
}

/* Searching for nodes is most of a submission's cost; skip it for jobs that will only wait. */
static bool skip_search;

int select_g_job_test(void* job, void* nodes, uint32_t min, uint32_t max, uint32_t want,
                      uint16_t mode, void* candidates, void* preempted, void* cores) {
  if (!skip_search)
    return REAL(select_g_job_test)(job, nodes, min, max, want, mode, candidates, preempted, cores);
  void* first = bit_pick_cnt(nodes, min);
  bit_copybits(nodes, first);
  slurm_xfree(&first);
  return SLURM_SUCCESS;
}

static void submit(unsigned n, unsigned user, unsigned fanout, unsigned parts, bool run) {
  static const char* qos[] = {"normal", "normal", "low", "high"};
  job_desc_msg_t* d = slurm_xcalloc(1, sizeof(*d), true, false, __FILE__, __LINE__, __func__);
  unsigned part = pick(parts), cpus = run ? 1 : 1 << pick(6),
           nodes = run || pick(8) ? 1 : 2 + pick(7);
  char* error = NULL;
  void* job = NULL;

  slurm_init_job_desc_msg(d);
  d->user_id = FIRST_UID + user;
  d->group_id = 100;
  d->account = xstrdup_printf("a_%u_%u_%u", user % fanout, user / fanout % fanout,
                              user / fanout / fanout % fanout);
  d->name = xstrdup_printf("job%u", n);
  d->alloc_node = xstrdup_printf("localhost");
  d->work_dir = xstrdup_printf("/tmp");
  d->qos = xstrdup_printf("%s", qos[pick(4)]);
  if (run || n % 10)
    d->partition = xstrdup_printf("p%u", part);
  else if (pick(2))
    d->partition = xstrdup_printf("p%u,p%u", part, (part + 1) % parts);
  else
    d->partition = xstrdup_printf("p%u,p%u,p%u", part, (part + 1) % parts, (part + 2) % parts);
  d->min_nodes = nodes;
  d->min_cpus = d->num_tasks = nodes * cpus;
  d->pn_min_memory = 1024 << pick(3);
  d->time_limit = 120 + pick(2760);
  d->nice = NICE_OFFSET + (pick(20) ? 0 : pick(1000));
  d->het_job_offset = NO_VAL;
  if (!run && !pick(5)) d->tres_per_node = xstrdup_printf("gres:gpu:%u", 1 + pick(4));

  skip_search = true;
  int rc = validate_job_create_req(d, 0, &error);
  if (!rc) rc = job_allocate(d, 0, 0, NULL, 1, 0, false, &job, &error, 38 << 8);
  skip_search = false;
  if (!rc) rc = acct_policy_handle_accrue_time(job, false);
  if (!rc && run) rc = select_nodes(job, false, NULL, &error, false, 0);
  if (rc) fatal("scale_fill: job %u: error %d %s", n, rc, error ? error : "");
  slurm_free_job_desc_msg(d);
}

/* The last plugin that slurmctld loads before it starts to listen. */
int slurm_mcs_init(void) {
  static bool done;
  const char* fill = getenv("SCALE_FILL");
  unsigned pending, running, users, fanout, parts;
  int rc = REAL(slurm_mcs_init)();

  if (!done && lock_slurmctld && fill &&
      sscanf(fill, "%u,%u,%u,%u,%u", &pending, &running, &users, &fanout, &parts) == 5) {
    ctld_locks_t locks = {1, 2, 2, 1, 1};

    done = true;
    lock_slurmctld(locks);
    for (unsigned n = 0; n < running + pending; n++)
      submit(n, pick(users), fanout, parts, n < running);
    unlock_slurmctld(locks);
    /* Shutdown saves nothing if it finds a priority cycle holding the job lock. */
    if (dump_all_job_state() || dump_all_node_state()) fatal("scale_fill: cannot save state");
  }
  return rc;
}
