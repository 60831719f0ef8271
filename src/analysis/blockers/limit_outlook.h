// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <vector>

#include "analysis/blockers/applied_limit.h"
#include "analysis/blockers/blocker.h"

namespace priority {

struct LimitOutlook {
  std::vector<Blocker::OtherJob> jobs;  ///< those in view that run under the limit, by their ends
  /// When the job first fits, if no other starts and those that run go on to their time limits.
  /// Empty if it never does, or if that depends on jobs that cannot be seen.
  std::optional<Time> room;
};

/// `running` has the rows of all running jobs.
LimitOutlook outlook_of(const LiveComparison& comparison, const AppliedLimit& applied,
                        const LiveJob& job, std::span<const std::uint32_t> running);

}  // namespace priority
