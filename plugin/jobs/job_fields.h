// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "plugin/slurm/compat.h"
#include "priority/job.h"

// Fields of a job's record as the core has them, for a waiting job and for a run alike.
// `Target` is a Job or a RunDetails.
namespace priority::plugin {

/// As Job::time_limit.
inline double seconds_of_limit(std::uint32_t minutes) {
  return minutes < NO_VAL ? 60.0 * minutes : (minutes == INFINITE ? kInfinity : 0);
}

/// For Need::kTimes.
template <class Target>
void read_times(const job_record_t& record, Target& job) {
  job.deadline = record.deadline != static_cast<time_t>(NO_VAL) ? record.deadline : 0;
  job.time_limit = seconds_of_limit(record.time_limit);
}

/// For Need::kGrowth.
inline Growth growth_of(const job_record_t& record) {
  const auto& details = *record.details;
  const auto has = [&](std::uint64_t flag) { return (record.bit_flags & flag) != 0; };
  const auto given = [](std::uint16_t count) -> std::uint32_t {
    return count < NO_VAL16 ? count : 0;
  };
  Growth growth;
  growth.read(details.pn_min_memory, text(record.mem_per_tres), text(record.cpus_per_tres));
  growth.most_nodes = details.max_nodes < NO_VAL ? details.max_nodes : 0;
  growth.cpus_per_node = std::max({given(details.pn_min_cpus), given(details.cpus_per_task), 1U});
  growth.tasks_given = has(JOB_NTASKS_SET);
  growth.cpus_given = has(JOB_CPUS_SET);
  growth.memory_given = has(JOB_MEM_SET);
  // Before 24.05 the field is a number and not bits, and that of --exclusive=mcs is odd too.
  growth.whole_nodes =
      details.whole_node != WHOLE_NODE_MCS && (details.whole_node & WHOLE_NODE_REQUIRED) != 0;
  growth.one_thread_per_core =
      details.mc_ptr != nullptr &&
      (details.mc_ptr->threads_per_core == 1 || details.mc_ptr->ntasks_per_core == 1);
  growth.gres_per_node = record.tres_per_node != nullptr || record.tres_per_socket != nullptr;
  growth.has_time_min = record.time_min != 0 && record.time_min < NO_VAL;
  return growth;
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
