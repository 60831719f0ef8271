// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>

#include "control/observed_run.h"
#include "plugin/slurm/compat.h"
#include "priority/id_index.h"

// Reads what a job has run from its record. All of it needs the job and partition read locks.
namespace priority::plugin {

/// Pending, with nothing left of an earlier run.
inline bool is_waiting(const job_record_t& job) {
  return IS_JOB_PENDING((&job)) && !IS_JOB_COMPLETING((&job));
}

/// Whether a job that is not waiting has time to be charged for. While its nodes boot, Slurm may
/// yet move its start.
inline bool has_run(const job_record_t& job) {
  return job.start_time != 0 && job.tres_alloc_cnt != nullptr && !IS_JOB_REVOKED((&job)) &&
         !(IS_JOB_RUNNING((&job)) && IS_JOB_POWER_UP_NODE((&job)));
}

/// Of several QOS, Slurm notes the id of the one that a job runs under only if it enforces limits.
inline std::uint32_t present_qos(const job_record_t& job) {
  return job.qos_ptr != nullptr ? job.qos_ptr->id : job.qos_id;
}

/// Slurm marks an unknown energy and a GRES that is not consumed with huge counts.
inline std::uint64_t real_count(std::uint64_t count) {
  return count < NO_CONSUME_VAL64 ? count : 0;
}

ObservedRun sight(const job_record_t& job, Time now, bool finished, bool with_database);

/// For the receipt. It leaves out the names of the user and the QOS.
RunDetails details_of(const job_record_t& job);

/// Changes whenever sight() would give another state, rate or run, while the partitions and QOS
/// stay as they are.
std::uint32_t run_hash(const job_record_t& job);

/// Its part of a sum that changes whenever a job starts, ends or gets another time limit.
inline std::uint64_t commitment_hash(const job_record_t& job) {
  if ((!IS_JOB_RUNNING((&job)) && !IS_JOB_SUSPENDED((&job))) || !has_run(job)) return 0;
  const std::uint64_t mixed =
      (std::uint64_t{job.job_id} << 32U | job.time_limit) * 0x9e3779b97f4a7c15ULL;
  return (mixed ^ mixed >> 29U) * 0xbf58476d1ce4e5b9ULL;
}

/// For a job that is waiting again.
ObservedRun sight_requeued(const job_record_t& job, Time now);

}  // namespace priority::plugin
