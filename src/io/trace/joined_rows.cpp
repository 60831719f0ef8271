// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/trace/joined_rows.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace priority::inline io {
namespace {

struct JobRow {
  TraceJob* job = nullptr;
  bool ended = false;

  [[nodiscard]] auto identity() const { return std::tie(job->number, job->id, job->user); }
  [[nodiscard]] auto order() const {
    return std::tie(job->number, job->id, job->user, job->submit, job->start, ended, job->run);
  }
  [[nodiscard]] Time end() const { return job->start + job->run + job->paused; }
};

// slurmdbd has one record for each id and Submit. Other logs repeat these for a job's next run.
bool show_one_run(const JobRow& first, const JobRow& next, const Trace& trace) {
  // One export may end at 23:59:59, and the next begin at midnight.
  constexpr Time kSeam = 60;
  if (first.job->submit != next.job->submit) return false;
  if (first.job->start != 0 && first.job->run > 0 && next.job->start > first.end() + kSeam) {
    return false;
  }
  if (!first.ended) return true;
  const auto cpus = [&](const JobRow& row) { return trace.resources[row.job->allocated][kCpu]; };
  return first.job->start != 0 && cpus(first) == cpus(next) &&
         (first.job->ending == TraceJob::Ending::kOther ||
          (first.job->ending == next.job->ending && next.job->start <= first.end()));
}

void extend_back(const JobRow& first, const JobRow& next) {
  if (first.job->tells_tres && !next.job->tells_tres) {
    next.job->tells_tres = true;
    next.job->allocated = first.job->allocated;
    next.job->requested = first.job->requested;
  }
  // A piece from before the job began has no length.
  if (first.job->start == 0 || first.job->start == next.job->start || first.job->run == 0) return;
  const auto bounded = [](Time seconds) {
    return static_cast<std::uint32_t>(std::clamp<Time>(seconds, 0, TraceJob::kLongestRun));
  };
  const Time end = std::max(first.end(), next.end());
  next.job->run = bounded(first.job->run + std::min<Time>(end - first.end(), next.job->run));
  next.job->start = first.job->start;
  next.job->eligible = first.job->eligible;
  next.job->paused = bounded(end - next.job->start - next.job->run);
}

// A requeue submits the job anew at once. An id that comes round again does so much later.
bool is_run_again(const JobRow& first, const JobRow& next) {
  constexpr Time kLongestRequeue = 3600;
  constexpr Time kLongestUnseenWait = 7 * kDay;
  const Time submit = next.job->submit;
  if (first.job->start == 0) {
    const Time soonest_end = first.job->submit + first.job->run;
    return first.ended && submit >= soonest_end && submit <= soonest_end + kLongestUnseenWait;
  }
  if (submit == first.job->submit) return next.job->start >= first.end();
  return first.ended && submit >= first.job->start && submit <= first.end() + kLongestRequeue;
}

}  // namespace

void join_rows(Trace& trace) {
  std::vector<JobRow> rows;
  rows.reserve(trace.jobs.size() + trace.running.size());
  for (TraceJob& job : trace.jobs) rows.push_back({&job, true});
  for (TraceJob& job : trace.running) rows.push_back({&job, false});
  const auto before = [](const JobRow& a, const JobRow& b) { return a.order() < b.order(); };
  if (!std::is_sorted(rows.begin(), rows.end(), before)) {
    std::sort(rows.begin(), rows.end(), before);
  }
  std::vector<TraceJob*> overtaken;  // shown as running, though a later run is shown too
  for (std::size_t at = 1; at < rows.size(); ++at) {
    const JobRow& first = rows[at - 1];
    const JobRow& next = rows[at];
    if (first.identity() != next.identity()) continue;
    if (show_one_run(first, next, trace)) {
      extend_back(first, next);
      first.job->id.clear();
    } else if (first.job->ending == TraceJob::Ending::kOther && is_run_again(first, next)) {
      first.job->ending = TraceJob::Ending::kRequeued;
      if (!first.ended) overtaken.push_back(first.job);
    }
  }
  for (TraceJob* job : overtaken) trace.jobs.push_back(std::exchange(*job, {}));
  for (auto* list : {&trace.jobs, &trace.running}) {
    std::erase_if(*list, [](const TraceJob& job) { return job.id.empty(); });
  }
}

}  // namespace priority::inline io
