// SPDX-License-Identifier: GPL-2.0-or-later
// A site factor plugin for test_job_kinds.py. A job gets 100 points a CPU when it is submitted,
// and each periodic update gives every pending job one more.
#include "src/slurmctld/slurmctld.h"

const char plugin_name[] = "Site factor for tests";
const char plugin_type[] = "site_factor/cpus";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init(void) { return SLURM_SUCCESS; }

void fini(void) {}

void site_factor_p_reconfig(void) {}

void site_factor_p_set(job_record_t* job) {
  if (job->site_factor == NICE_OFFSET) job->site_factor += 100 * job->details->min_cpus;
}

static int add_one(void* record, void* unused) {
  job_record_t* job = record;
  if (IS_JOB_PENDING(job)) ++job->site_factor;
  return 0;
}

void site_factor_p_update(void) { list_for_each(job_list, add_one, NULL); }
