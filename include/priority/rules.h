// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "priority/job.h"

// Small rules that the plugin, the live view and the replay must agree on.
namespace priority {

/// When a job begins to earn age, unless MaxJobsAccrue keeps it waiting.
constexpr Time accrual_start(Time submit, Time eligible, bool accrue_always) {
  return accrue_always ? submit : eligible;
}

/// What a controller has on record about a job's age.
struct AccrualRecord {
  Time submit = 0;
  Time begin = 0;   ///< when it is, or became, eligible
  Time accrue = 0;  ///< Slurm's AccrueTime; 0 if it has none
  bool requeued = false;
};

/// Job::accrue. Slurm leaves its accrue time standing in two cases where the job has gone back to
/// waiting for its turn: after a requeue, and after ACCRUE_ALWAYS is dropped.
constexpr Time accrue_time(const AccrualRecord& job, bool accrue_always, Time now) {
  if (job.accrue == 0 || (!accrue_always && job.begin > now)) return 0;
  if (job.requeued && job.accrue < job.submit) {
    return accrual_start(job.submit, job.begin, accrue_always);
  }
  return job.accrue;
}

/// A row's columns less its nice value, added in sprio's order so that both sums round alike.
/// The TRES columns are added to this.
constexpr double sum_of_columns(const std::array<double, kColumns>& columns, std::int32_t nice) {
  return columns[kAge] + columns[kAssoc] + columns[kFairshare] + columns[kJobSize] +
         columns[kPartition] + columns[kQos] + columns[kSite] - nice;
}

/// Whether a sum is over the highest priority.
constexpr bool is_capped(double sum) { return sum >= kMaxPriority + 1.0; }

/// The priority for a sum, which must be a number. It is never 0, since that would hold the job.
constexpr std::uint32_t priority_of_sum(double sum) {
  return static_cast<std::uint32_t>(std::clamp<double>(sum, 1, kMaxPriority));
}

/// What a recalculation stores for a row that had `old`: under INCR_ONLY it never falls.
constexpr std::uint32_t stored_priority(std::uint32_t fresh, std::uint32_t old,
                                        const Flags& flags) {
  return flags.incr_only ? std::max(fresh, old) : fresh;
}

}  // namespace priority
