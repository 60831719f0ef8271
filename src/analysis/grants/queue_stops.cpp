// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/grants/queue_stops.h"

#include <algorithm>

namespace priority::inline analysis {
namespace {

Needs needs_of_stops(const Policy& policy) {
  Needs needs;
  for (const LedgerRule& ledger : policy.parameters().ledgers) {
    if (ledger.stops_jobs()) needs |= ledger.charge.needs() | Need::kGrants | Need::kGrowth;
  }
  for (const SiteRule& rule : policy.parameters().rules) {
    if (rule.stops) needs |= rule.when.needs();
  }
  return needs;
}

}  // namespace

QueueStops::QueueStops(const LiveView& view, const Setup& setup, const RankedQueue& queue)
    : view_(view),
      jobs_(queue.jobs()),
      admission_(queue.snapshot()),
      complete_(!setup.no_formulas && !needs_of_stops(setup.policy()).any(setup.unseen)) {
  for (std::size_t at = 0; at < view.jobs.size(); ++at) {
    const LiveJob& job = view.jobs[at];
    if (job.het_id != 0 && job.pending()) components_[job.het_id].push_back(jobs_.all()[at]);
  }
}

std::span<const Job> QueueStops::components_of(std::uint32_t job) const {
  const auto found = components_.find(view_.jobs[job].het_id);
  return found != components_.end() ? found->second : jobs_.all().subspan(job, 1);
}

std::optional<Stop> QueueStops::of_row(std::uint32_t row) const {
  return admission_.judge(jobs_.job(row), jobs_.placement(row), components_of(view_.rows[row].job));
}

std::optional<Stop> QueueStops::of_job(std::uint32_t job) const {
  return admission_.judge_whole(components_of(job));
}

std::optional<Time> QueueStops::shorter_time_limit(std::uint32_t row) const {
  Job job = jobs_.job(row);
  const double own = job.time_limit > 0 ? job.time_limit : jobs_.placement(row).partition->max_time;
  Time fits = 0;
  auto too_long = static_cast<Time>(std::min<double>(own, 365 * kDay) / 60);
  while (too_long - fits > 1) {
    const Time minutes = (fits + too_long) / 2;
    job.time_limit = static_cast<double>(60 * minutes);
    const auto stop =
        admission_.judge(job, jobs_.placement(row), components_of(view_.rows[row].job));
    (stop ? too_long : fits) = minutes;
  }
  return fits > 0 ? std::optional(60 * fits) : std::nullopt;
}

std::vector<StopChange> changed_stops(const Setup& setup, const RankedQueue& old,
                                      const RankedQueue& fresh, Caveats& caveats) {
  const LiveView& view = setup.view;
  const Policy& running = setup.running.policy();
  const Policy& wanted = setup.policy();
  if (!running.stops_jobs() && !wanted.stops_jobs()) return {};
  const QueueStops before(view, setup.running, old);
  const QueueStops after(view, setup, fresh);
  if (!before.complete() || !after.complete()) {
    caveats.add_unseen("which jobs would be stopped or let go");
    return {};
  }
  if (wanted.stops_jobs() && !names_companion(setup.conf)) {
    caveats.add_note(
        "no job is really stopped until slurmctld runs with BurstBufferType=burst_buffer/custom");
  }
  const bool stopping_now = names_companion(view.conf);
  std::vector<StopChange> changes;
  for (std::uint32_t job = 0; job < view.jobs.size(); ++job) {
    if (!view.jobs[job].pending()) continue;
    const auto now = stopping_now ? before.of_job(job) : std::nullopt;
    const auto then = after.of_job(job);
    StopChange change{job, now ? now->reason(running) : "", then ? then->reason(wanted) : ""};
    if (change.reason != change.new_reason) changes.push_back(std::move(change));
  }
  if (wanted.has_grants() && std::ranges::count(changes, "", &StopChange::new_reason) > 1) {
    caveats.add_note(
        "each job that is let go fits by itself; they start for as long as one still does");
  }
  return changes;
}

bool names_companion(const SlurmConf& conf) {
  const std::string_view type = conf.value("BurstBufferType");
  return type == "burst_buffer/custom" || type == "custom";
}

}  // namespace priority::inline analysis
