// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/verify/recent_changes.h"

#include <algorithm>

namespace priority::inline analysis {

RecentChanges::RecentChanges(const LiveView& view, Time since) : view_(view) {
  const auto recent = [&](Time time) { return time >= since && time <= view.now; };
  for (const LiveJob& job : view.jobs) {
    const bool ended = job.state == LiveJob::State::kOther && recent(job.end);
    const bool started = !job.pending() && recent(job.start);
    if (!ended && !started && !recent(job.job.submit) && !recent(job.begin)) continue;
    any_ended_ |= ended;
    users_.insert(job.job.uid);
    accounts_.insert(job.account);
    for (std::uint32_t i = 0; i < job.rows; ++i) {
      partitions_.insert(view.rows[job.first_row + i].partition);
    }
  }
}

bool RecentChanges::touch(const Formula& formula, std::uint32_t row) const {
  const LiveJob& job = view_.job_of(row);
  return std::any_of(formula.inputs().begin(), formula.inputs().end(), [&](const Input& input) {
    const Needs needs = input.needs();
    if (needs.any(Need::kHistory | Need::kLedger | Need::kGrants) && any_ended_) return true;
    if (!needs.any(Need::kQueue | Need::kRunning)) return false;
    if (!needs.any(Need::kOthersJobs)) return users_.contains(job.job.uid);
    if (input.group == Group::kAccount) return accounts_.contains(job.account);
    if (input.group == Group::kPartition) return partitions_.contains(view_.rows[row].partition);
    return !users_.empty();
  });
}

}  // namespace priority::inline analysis
