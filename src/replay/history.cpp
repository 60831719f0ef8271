// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/history.h"

#include <algorithm>

#include "priority/settings.h"

namespace priority::replay {

History::History(const Workload& workload) {
  const Tree& tree = *workload.context.tree;
  const auto [first, last] =
      std::minmax_element(workload.jobs.begin(), workload.jobs.end(),
                          [](const auto& a, const auto& b) { return a.eligible < b.eligible; });
  begin_ = std::max(first->eligible, workload.counted_from);
  step_ = (last->eligible - begin_) / static_cast<Time>(kSteps) + 1;
  has_jobs_.resize(tree.size());
  for (const Workload::Payer& payer : workload.payers) has_jobs_[tree.find(payer.association)] = 1;
  users_ = subtree_totals(tree, has_jobs_);
}

Time History::observe(const Snapshot& snapshot) {
  const std::size_t step = step_of(std::max(snapshot.time(), begin_));
  if (step >= kSteps) return kEndOfTime;
  if (step < factors_.size()) return start_of(step + 1);
  std::vector<double> own(has_jobs_.size());
  for (std::uint32_t at = 0; at < own.size(); ++at) {
    if (has_jobs_[at] > 0) own[at] = snapshot.standing(at).fairshare;
  }
  factors_.resize(step);
  factors_.push_back(subtree_totals(snapshot.tree(), own));
  return start_of(step + 1);
}

void History::add_usage(const Workload& workload, const Schedule& schedule) {
  const Tree& tree = *workload.context.tree;
  billed_.assign(kSteps, std::vector<double>(tree.size()));
  for (std::uint32_t i = 0; i < workload.jobs.size(); ++i) {
    const Workload::Entry& job = workload.jobs[i];
    const double rate = workload.billing(job) * workload.payers[job.payer].usage_factor;
    const JobTimeline timeline = schedule.of(workload, i);
    const Time end = timeline.end;
    const Time start = std::max(end - timeline.run, begin_);
    for (std::size_t step = step_of(start); step < kSteps && start_of(step) < end; ++step) {
      const Time seconds = std::min(end, start_of(step + 1)) - std::max(start, start_of(step));
      billed_[step][tree.find(job.association)] += rate * static_cast<double>(seconds);
    }
  }
  for (auto& step : billed_) step = subtree_totals(tree, step);
}

std::vector<double> History::hours() const {
  std::vector<double> values;
  values.reserve(billed_.size());
  for (const auto& step : billed_) values.push_back(step[0] / kSecondsInHour);
  return values;
}

std::vector<double> History::usage(std::uint32_t account) const {
  std::vector<double> values;
  values.reserve(billed_.size());
  for (const auto& step : billed_)
    values.push_back(step[0] > 0 ? step[account] / step[0] : kMissing);
  return values;
}

std::vector<double> History::factor(std::uint32_t account) const {
  std::vector<double> values(kSteps, kMissing);
  for (std::size_t step = 0; step < factors_.size(); ++step) {
    if (!factors_[step].empty()) values[step] = factors_[step][account] / users_[account];
  }
  return values;
}

}  // namespace priority::replay
