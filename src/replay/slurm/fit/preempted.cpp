// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/fit/fit.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>

namespace priority::replay {
namespace {

using Ending = TraceJob::Ending;

// A cancelled job would have run for longer than it did. Its likely run time is the median of the
// same user's jobs that did run longer, within its limit.
void lengthen_cancelled(const std::vector<std::uint32_t>& cancelled, Workload& workload) {
  std::unordered_map<std::uint32_t, std::vector<std::uint32_t>> runs;
  for (const std::uint32_t at : cancelled) runs[workload.jobs[at].user];
  for (std::uint32_t at = 0; at < workload.jobs.size(); ++at) {
    const auto found = runs.find(workload.jobs[at].user);
    if (found != runs.end() && !std::binary_search(cancelled.begin(), cancelled.end(), at)) {
      found->second.push_back(workload.jobs[at].run);
    }
  }
  for (auto& [user, times] : runs) std::sort(times.begin(), times.end());
  for (const std::uint32_t at : cancelled) {
    Workload::Entry& job = workload.jobs[at];
    const auto& times = runs[job.user];
    const auto longer = std::upper_bound(times.begin(), times.end(), job.run);
    // With nothing to go by, a limit of days must not turn a short job into a long one.
    const std::uint32_t likely =
        longer == times.end() ? 2 * job.run + 60 : longer[(times.end() - longer) / 2];
    job.run = std::min(likely, job.plan);
  }
}

}  // namespace

std::optional<Time> rejoin_preempted(const Trace& trace, Workload& workload) {
  auto& jobs = workload.jobs;
  std::unordered_map<std::string_view, std::uint32_t> interrupted;  // by id: its first run
  std::vector<Time> clearings;
  std::vector<std::uint32_t> cancelled;
  std::uint32_t kept = 0;
  for (std::size_t at = 0; at < jobs.size(); ++at) {
    const Workload::Entry job = jobs[at];
    const TraceJob& run = source_of(trace, job);
    const bool cut_short =
        run.start != 0 && (run.ending == Ending::kPreempted || run.ending == Ending::kRequeued);
    const auto earlier = interrupted.empty() ? interrupted.end() : interrupted.find(run.id);
    if (earlier == interrupted.end()) {
      if (cut_short) {
        interrupted.emplace(run.id, kept);
        workload.recorded_detours[job.source] = {job.eligible, run.start, run.start + job.run,
                                                 job.run,      0,         1};
        workload.interrupted_runs[job.source] = {{run.start, run.start + job.run}};
      }
      jobs[kept++] = job;
      continue;
    }
    Workload::Entry& first = jobs[earlier->second];
    JobTimeline& timeline = workload.recorded_detours[first.source];
    workload.interrupted_runs[first.source].emplace_back(run.start, run.start + job.run);
    if (job.submit >= timeline.end) clearings.push_back(job.submit - timeline.end);
    timeline.lost += timeline.run;
    timeline.preemptions += cut_short ? 1 : 0;
    timeline.end = run.start + job.run;
    timeline.run = job.run;
    constexpr std::uint32_t kJitter = 2;
    // A run that ends well sooner than one that was cut short resumed from a checkpoint.
    const bool resumed = !cut_short && job.run + kJitter < first.run * 0.9;
    first.run = resumed ? std::min(timeline.lost + job.run, TraceJob::kLongestRun)
                        : std::max(first.run, job.run);
    first.plan = std::max({first.plan, job.plan, first.run});
    first.unfinished = job.unfinished;
    if (!cut_short) interrupted.erase(earlier);
  }
  if (kept < jobs.size()) {
    workload.notes.push_back(fmt::format(
        "further runs of requeued jobs, replayed as part of their first: {}", jobs.size() - kept));
  }
  jobs.resize(kept);
  for (const auto& [id, at] : interrupted) {
    if (source_of(trace, jobs[at]).ending == Ending::kPreempted) cancelled.push_back(at);
  }
  if (!cancelled.empty()) {
    std::sort(cancelled.begin(), cancelled.end());
    lengthen_cancelled(cancelled, workload);
    workload.notes.push_back(fmt::format(
        "jobs that preemption ended, whose full run time is estimated from their user's other "
        "jobs: {}",
        cancelled.size()));
  }
  if (clearings.empty()) return std::nullopt;
  std::sort(clearings.begin(), clearings.end());
  return clearings[clearings.size() / 2];
}

}  // namespace priority::replay
