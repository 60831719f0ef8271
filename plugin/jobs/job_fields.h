// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "plugin/slurm/compat.h"
#include "priority/job.h"

// Fields of a job's record as the core has them, for a waiting job and for a run alike.
// `Target` is a Job or a RunDetails.
namespace priority::plugin {

/// For Need::kTimes.
template <class Target>
void read_times(const job_record_t& record, Target& job) {
  job.deadline = record.deadline != static_cast<time_t>(NO_VAL) ? record.deadline : 0;
  job.time_limit = record.time_limit < NO_VAL ? 60.0 * record.time_limit
                                              : (record.time_limit == INFINITE ? kInfinity : 0);
}

/// For Need::kOrigin.
template <class Target>
void read_origin(const job_record_t& record, Target& job) {
  job.interactive = record.batch_flag == 0;
  job.in_array = record.array_task_id != NO_VAL || record.array_recs != nullptr;
}

/// For Need::kLabels. A Job's views are good only under the job lock.
template <class Target>
void read_labels(const job_record_t& record, Target& job) {
  job.reservation = text(record.resv_name);
  job.wckey = wckey_name(text(record.wckey));
}

}  // namespace priority::plugin
