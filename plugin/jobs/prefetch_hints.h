// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "plugin/slurm/compat.h"

namespace priority::plugin {

/// Where a job's record, and what that points to, lay when it was last seen. These are only ever
/// prefetched, so they need no lock and may be out of date. Following the record's own pointers
/// would mean waiting for one before asking for the next.
struct PrefetchHints {
  const void* record = nullptr;
  const void* details = nullptr;
  const void* tres = nullptr;
  const void* factors = nullptr;
  const void* partitions = nullptr;

  static PrefetchHints of(const job_record_t& job) {
    return {&job, job.details, job.tres_req_cnt, job.prio_factors, job.part_ptr_list};
  }
};

}  // namespace priority::plugin
