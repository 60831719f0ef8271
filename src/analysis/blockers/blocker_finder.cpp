// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/blockers/blocker_finder.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/blockers/job_state.h"
#include "analysis/blockers/limit_words.h"

namespace priority {
namespace {

// Slurm lets an admin's time limit past MaxWall, and counts a node once however many jobs share
// it. It tells a client neither.
bool needs_slurms_word(const LiveLimit& limit) {
  return (limit.measure == LiveLimit::Measure::kWall && limit.reach == LiveLimit::Reach::kJob) ||
         (limit.measure == LiveLimit::Measure::kTres && limit.tres == kNode &&
          limit.reach < LiveLimit::Reach::kJob);
}

}  // namespace

BlockerFinder::BlockerFinder(const LiveComparison& comparison)
    : comparison_(comparison), view_(comparison.view()), nodes_(view_) {
  jobs_.reserve(view_.jobs.size());
  for (std::uint32_t at = 0; at < view_.jobs.size(); ++at) {
    const LiveJob& job = view_.jobs[at];
    jobs_.insert(job.job.id, at);
    if (job.state == LiveJob::State::kRunning && job.rows > 0) running_.push_back(job.first_row);
  }
}

// Slurm's reason is from when it last tried the job, and it tries most limits only once nodes are
// free. So the counts decide, and the reason chooses among the limits that are full.
std::optional<AppliedLimit> BlockerFinder::stopping_limit(std::uint32_t row) const {
  const LiveJob& job = view_.job_of(row);
  const std::vector<AppliedLimit> limits = applied_limits(comparison_, row);
  if (limits.empty()) return std::nullopt;
  const auto reason = LimitReason::parse(job.reason);
  const AppliedLimit* first_full = nullptr;
  const AppliedLimit* fullest_named = nullptr;
  for (const AppliedLimit& each : limits) {
    if (each.limit->measure == LiveLimit::Measure::kAccruing) continue;
    const bool named = reason && reason->names(each, view_.conf.tres);
    if (named && each.stops()) return each;
    if (first_full == nullptr && each.stops() && !needs_slurms_word(*each.limit))
      first_full = &each;
    if (named && (fullest_named == nullptr ||
                  each.value - each.used < fullest_named->value - fullest_named->used)) {
      fullest_named = &each;
    }
  }
  if (first_full != nullptr) return *first_full;
  // The reason may be about another of its partitions, or about an account that is hidden.
  const bool elsewhere = job.rows > 1 || (view_.hidden.associations && reason && !reason->of_qos);
  return fullest_named != nullptr && !elsewhere ? std::optional(*fullest_named) : std::nullopt;
}

std::optional<Blocker> BlockerFinder::find_other(std::uint32_t row) const {
  const LiveJob& job = view_.job_of(row);
  if (const auto reason = LimitReason::parse(job.reason);
      reason && (job.rows == 1 || (view_.hidden.associations && !reason->of_qos))) {
    return describe_unseen_limit(view_, job, *reason);
  }
  if (auto rule = blocked_by_rule(view_, row)) return rule;
  if (auto reservation = nodes_.blocked_by_reservation(row)) return reservation;
  return nodes_.blocked_by_nodes(row);
}

std::optional<Blocker> BlockerFinder::find(std::uint32_t row) {
  const LiveJob& job = view_.job_of(row);
  if (!job.pending()) return std::nullopt;
  if (auto state = blocked_by_state(view_, job, jobs_)) return state;
  const auto limit = stopping_limit(row);
  if (!limit) return find_other(row);
  const auto [at, added] = outlooks_.try_emplace(
      {limit->limit, job.job.association, limit->needed, limit->value, limit->used});
  if (added) at->second = outlook_of(comparison_, *limit, job, running_);
  return describe_limit(comparison_, *limit, at->second);
}

bool BlockerFinder::is_blocked(std::uint32_t row) const {
  const LiveJob& job = view_.job_of(row);
  return job.pending() &&
         (job.state != LiveJob::State::kWaiting || stopping_limit(row) || find_other(row));
}

std::string BlockerFinder::accrual_remark(std::uint32_t row) const {
  const LiveJob& job = view_.job_of(row);
  if (job.state != LiveJob::State::kWaiting || job.job.accrue != 0) return "";
  for (const AppliedLimit& each : applied_limits(comparison_, row)) {
    if (each.limit->measure != LiveLimit::Measure::kAccruing || !each.stops()) continue;
    return fmt::format("It may start, but earns no age yet: only {:.0f} may at once ({}).",
                       each.value, limit_title(each));
  }
  return "";
}

}  // namespace priority
