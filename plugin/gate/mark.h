// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <ctime>
#include <string>

#include "plugin/slurm/compat.h"
#include "priority/stop_prefix.h"

// A mark is the reason that squeue shows for a stopped job. It also takes the job out of both of
// Slurm's schedulers. Changing one needs the job write lock.
namespace priority::plugin {

/// Slurm may keep our text under a reason of its own.
inline bool has_our_text(const job_record_t& job) {
  return job.state_desc != nullptr && text(job.state_desc).starts_with(kStopPrefix);
}

/// Slurm also copies the reason, without the text, to other tasks of an array. A real burst
/// buffer's failure has a text of its own, and holds the job.
inline bool is_marked(const job_record_t& job) {
  return job.state_reason == FAIL_BURST_BUFFER_OP &&
         (has_our_text(job) || (job.state_desc == nullptr && job.priority != 0));
}

inline bool has_mark(const job_record_t& job, std::string_view reason) {
  return job.state_reason == FAIL_BURST_BUFFER_OP && text(job.state_desc) == reason;
}

inline bool has_trace_of_mark(const job_record_t& job) {
  return has_our_text(job) || is_marked(job);
}

inline void set_mark(job_record_t& job, const std::string& reason) {
  if (has_mark(job, reason)) return;
  xfree(job.state_desc);
  job.state_desc = xstrdup(reason.c_str());
  job.state_reason = FAIL_BURST_BUFFER_OP;
  last_job_update = std::time(nullptr);
}

/// It leaves any other reason as it is. Returns whether it changed the job.
inline bool clear_mark(job_record_t& job) {
  if (!has_trace_of_mark(job)) return false;
  if (is_marked(job)) job.state_reason = WAIT_NO_REASON;
  xfree(job.state_desc);
  last_job_update = std::time(nullptr);
  return true;
}

}  // namespace priority::plugin
