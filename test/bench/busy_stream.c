// SPDX-License-Identifier: GPL-2.0-or-later
/* busy_stream SECONDS JOBS: keeps slurmctld busy with the requests of a real day, one after
 * another, and prints the kind of each and how long it took, in seconds. Jobs 1 to JOBS must be
 * waiting, and the partition `live` must have room.
 *
 * busy_stream SECONDS: ends the running jobs from id 1 on, a hundred a second, and submits one
 * after every fifth.
 */
#include <errno.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>
#include <time.h>

enum { kTasks = 200, kRunning = 8, kFirstUid = 100000 };

static double now(void) {
  struct timespec t = {0};
  clock_gettime(CLOCK_MONOTONIC, &t);
  return (double)t.tv_sec + (double)t.tv_nsec * 1e-9;
}

static long pause_ns = 10000000;

static void done(const char* kind, double start, int result) {
  if (result != SLURM_SUCCESS) {
    slurm_perror(kind);
    exit(1);
  }
  printf("%s %.6f\n", kind, now() - start);
  nanosleep(&(struct timespec){0, pause_ns}, NULL);
}

static job_desc_msg_t request(char* partition) {
  static char* environment[] = {"A=1"};
  job_desc_msg_t job;
  slurm_init_job_desc_msg(&job);
  job.user_id = kFirstUid;
  job.group_id = 100;
  job.account = "a_0_0_0";
  job.partition = partition;
  job.work_dir = "/tmp";
  job.environment = environment;
  job.env_size = 1;
  job.min_cpus = job.min_nodes = 1;
  job.time_limit = 60;
  return job;
}

static uint32_t submit(char* tasks) {
  job_desc_msg_t job = request("p0");
  job.script = "#!/bin/sh\n";
  job.array_inx = tasks;
  submit_response_msg_t* response = NULL;
  const double start = now();
  done("submit", start, slurm_submit_batch_job(&job, &response));
  const uint32_t id = response->job_id;
  slurm_free_submit_response_response_msg(response);
  return id;
}

static uint32_t start_job(void) {
  job_desc_msg_t job = request("live");
  job.immediate = 1;
  job.nice = NICE_OFFSET - 100000000; /* Slurm starts at once only the first job of the queue */
  resource_allocation_response_msg_t* response = NULL;
  const double start = now();
  const int result = slurm_allocate_resources(&job, &response);
  /* The node has yet to report the last jobs' ends. */
  if (result != SLURM_SUCCESS && errno == ESLURM_NODES_BUSY) return 0;
  done("start", start, result);
  const uint32_t id = response->job_id;
  slurm_free_resource_allocation_response_msg(response);
  return id;
}

static void end_job(uint32_t id) {
  const double start = now();
  done("end", start, slurm_complete_job(id, 0));
}

static void set_priority(const char* kind, uint32_t id, uint32_t priority) {
  job_desc_msg_t update;
  slurm_init_job_desc_msg(&update);
  update.job_id = id;
  update.priority = priority;
  const double start = now();
  done(kind, start, slurm_update_job(&update));
}

static void update_tasks(uint32_t array, uint32_t minutes) {
  char names[64];
  snprintf(names, sizeof(names), "%u_1-%d", array, kTasks);
  job_desc_msg_t update;
  slurm_init_job_desc_msg(&update);
  update.job_id_str = names;
  update.time_limit = minutes;
  job_array_resp_msg_t* response = NULL;
  const double start = now();
  done("array", start, slurm_update_job2(&update, &response));
  if (response != NULL) slurm_free_job_array_resp(response);
}

static void end_many(double seconds) {
  pause_ns = 0;
  const double begin = now();
  for (uint32_t id = 1; id <= 100 * seconds; ++id) {
    const double early = begin + id / 100.0 - now();
    if (early > 0) nanosleep(&(struct timespec){0, (long)(early * 1e9)}, NULL);
    end_job(id);
    if (id % 5 == 0) submit(NULL);
  }
}

int main(int argc, char** argv) {
  if (argc < 2 || argc > 3) return 2;
  slurm_init(NULL);
  if (argc == 2) {
    end_many(strtod(argv[1], NULL));
    return 0;
  }
  const long jobs = strtol(argv[2], NULL, 10);
  char tasks[16];
  snprintf(tasks, sizeof(tasks), "0-%d", kTasks);
  const uint32_t array = submit(tasks);
  uint32_t running[kRunning] = {0};
  const double end = now() + strtod(argv[1], NULL);
  for (uint32_t round = 0; now() < end; ++round) {
    submit(NULL);
    uint32_t* slot = &running[round % kRunning];
    if (*slot != 0) end_job(*slot);
    *slot = start_job();
    const uint32_t id = 1 + (uint32_t)(lrand48() % jobs);
    set_priority("hold", id, 0);
    set_priority("release", id, INFINITE);
    if (round % 10 == 0) update_tasks(array, 10 + round % 1000);
  }
  return 0;
}
