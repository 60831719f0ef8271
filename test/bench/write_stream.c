// SPDX-License-Identifier: GPL-2.0-or-later
/* write_stream SECONDS: sends slurmctld a small write request every millisecond, and prints when
 * each began (CLOCK_MONOTONIC) and how long it took, in seconds.
 *
 * The request updates a job that does not exist. That takes the job write lock like any other, but
 * changes nothing: a change would make slurmctld save all its jobs, and that would be measured.
 */
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>
#include <time.h>

static double now(void) {
  struct timespec t = {0};
  clock_gettime(CLOCK_MONOTONIC, &t);
  return (double)t.tv_sec + (double)t.tv_nsec * 1e-9;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  slurm_init(NULL);
  job_desc_msg_t update;
  slurm_init_job_desc_msg(&update);
  update.job_id = 60000000;
  update.comment = "x";
  for (const double end = now() + strtod(argv[1], NULL); now() < end;) {
    const double start = now();
    if (slurm_update_job(&update) == SLURM_SUCCESS || errno != ESLURM_INVALID_JOB_ID) {
      slurm_perror("write_stream");
      return 1;
    }
    printf("%.6f %.6f\n", start, now() - start);
    nanosleep(&(struct timespec){0, 1000000}, NULL);
  }
  return 0;
}
