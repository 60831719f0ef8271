// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/trace/joined_rows.h"

#include <algorithm>
#include <tuple>

namespace priority {
namespace {

struct JobRow {
  TraceJob* job = nullptr;
  bool ended = false;

  [[nodiscard]] auto identity() const { return std::tie(job->number, job->id, job->user); }
  [[nodiscard]] auto order() const {
    return std::tie(job->number, job->id, job->user, job->submit, job->start, ended, job->run);
  }
  [[nodiscard]] Time end() const { return job->start + job->run; }
};

// slurmdbd has one record for each id and Submit. Other logs repeat these for a job's next run.
bool show_one_run(const JobRow& first, const JobRow& next) {
  if (first.job->submit != next.job->submit) return false;
  if (!first.ended) return true;
  return first.job->start != 0 && first.job->allocated == next.job->allocated &&
         (first.job->ending == TraceJob::Ending::kOther ||
          (first.job->ending == next.job->ending && next.job->start <= first.end()));
}

void extend_back(const JobRow& first, const JobRow& next) {
  // A piece from before the job began has no length.
  if (first.job->start == 0 || first.job->start == next.job->start || first.job->run == 0) return;
  const Time added = std::clamp<Time>(next.end() - first.end(), 0, next.job->run);
  next.job->run =
      static_cast<std::uint32_t>(std::min<Time>(first.job->run + added, TraceJob::kLongestRun));
  next.job->start = first.job->start;
  next.job->eligible = first.job->eligible;
}

// A requeue submits the job anew at once. An id that comes round again does so much later.
bool is_run_again(const JobRow& first, const JobRow& next) {
  constexpr Time kLongestRequeue = 3600;
  return first.ended && first.job->start != 0 && next.job->submit >= first.end() &&
         next.job->submit <= first.end() + kLongestRequeue;
}

}  // namespace

void join_rows(Trace& trace) {
  std::vector<JobRow> rows;
  rows.reserve(trace.jobs.size() + trace.running.size());
  for (TraceJob& job : trace.jobs) rows.push_back({&job, true});
  for (TraceJob& job : trace.running) rows.push_back({&job, false});
  const auto before = [](const JobRow& a, const JobRow& b) { return a.order() < b.order(); };
  if (!std::is_sorted(rows.begin(), rows.end(), before))
    std::sort(rows.begin(), rows.end(), before);
  for (std::size_t at = 1; at < rows.size(); ++at) {
    const JobRow& first = rows[at - 1];
    const JobRow& next = rows[at];
    if (first.identity() != next.identity()) continue;
    if (show_one_run(first, next)) {
      extend_back(first, next);
      first.job->id.clear();
    } else if (first.job->ending == TraceJob::Ending::kOther && is_run_again(first, next)) {
      first.job->ending = TraceJob::Ending::kRequeued;
    }
  }
  for (auto* list : {&trace.jobs, &trace.running}) {
    std::erase_if(*list, [](const TraceJob& job) { return job.id.empty(); });
  }
}

}  // namespace priority
