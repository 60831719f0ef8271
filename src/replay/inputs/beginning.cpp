// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/inputs/beginning.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "io/format.h"
#include "priority/calendar.h"
#include "replay/meter.h"
#include "replay/replay.h"

namespace priority::replay {
namespace {

struct TraceSpan {
  Time first_arrival = kEndOfTime;
  Time last_arrival = 0;
  Time first_end = kEndOfTime;  // as recorded; these two stay as they are without a record
  Time last_end = 0;

  explicit TraceSpan(const Workload& workload) {
    for (const Workload::Entry& job : workload.jobs) {
      first_arrival = std::min(first_arrival, job.eligible);
      if (!job.unfinished) last_arrival = std::max(last_arrival, job.eligible);
      if (job.recorded_start() == 0) continue;
      first_end = std::min(first_end, job.recorded_start() + job.run);
      const auto runs = workload.interrupted_runs.find(job.source);
      last_end = std::max(last_end, runs == workload.interrupted_runs.end()
                                        ? job.recorded_start() + job.run
                                        : runs->second.back().second);
    }
  }
};

// What the trace's jobs, run when they really did, would have left in the ledger at `now`.
std::vector<double> usage_left_by_trace(const Workload& workload, Time begin, Time now) {
  std::vector<std::tuple<Time, bool, std::uint32_t>> events;  // time, whether it is an end, job
  const auto add_run = [&](std::uint32_t at, Time start, Time end) {
    if (start == 0 || start >= std::min(end, now)) return;
    events.emplace_back(start, false, at);
    events.emplace_back(std::min(end, now), true, at);
  };
  for (std::uint32_t at = 0; at < workload.jobs.size(); ++at) {
    const Workload::Entry& job = workload.jobs[at];
    const auto found = workload.interrupted_runs.find(job.source);
    if (found == workload.interrupted_runs.end()) {
      add_run(at, job.recorded_start(), job.recorded_start() + job.run);
      continue;
    }
    // A job must have ended before it starts again, and events sort starts first.
    Time free_from = 0;
    for (const auto& [start, end] : found->second) {
      add_run(at, start == 0 ? 0 : std::max(start, free_from), end);
      free_from = std::max(free_from, end + 1);
    }
  }
  std::sort(events.begin(), events.end());
  Meter meter(workload, workload.context, begin);
  Time advanced = begin;
  meter.usage_at(begin);
  for (const auto& [time, is_end, at] : events) {
    if (time > advanced + kDay) meter.usage_at(advanced = time);
    is_end ? meter.finish(workload.jobs[at], time) : meter.start(workload.jobs[at], time);
  }
  return meter.usage_at(now).raw;
}

// Works back from sshare's usage to what was held when the trace began. Returns whether it could.
bool find_usage_held(const Workload& workload, const BeforeTrace& known, const TraceSpan& span,
                     Beginning& beginning) {
  const Tree& tree = *workload.context.tree;
  const Policy& policy = *workload.context.policy;
  const Time taken = std::max({known.facts.usage_at, span.last_end, span.first_arrival});
  std::vector<double> left = usage_left_by_trace(workload, span.first_arrival, taken);
  const auto given = [&](std::uint32_t at) {
    return tree[at].id <= known.usage.size() ? known.usage[tree[at].id - 1] : 0;
  };
  double total = 0;
  double covered = 0;
  for (std::uint32_t at = 0; at < left.size(); ++at) {
    total += left[at];
    covered += std::min(left[at], 2 * given(at));
  }
  // A file with no date is from after the trace only if it holds what the trace's jobs ran.
  const bool afterwards = known.facts.usage_at != 0 || (total > 0 && covered >= 0.9 * total);
  const auto half_lives = [&](Time since) {
    const auto half_life = static_cast<double>(policy.settings().half_life);
    return afterwards && half_life > 0 ? static_cast<double>(taken - since) / half_life : 0;
  };
  // Further back than this, what is left of the old usage is lost in the error of the new.
  constexpr double kMostHalfLives = 4;
  constexpr double kError = 0.05;
  const Time begin = std::max(known.facts.from, span.first_arrival);
  const bool was_reset = period_start(policy.settings().reset_period, taken).value_or(0) > begin;
  if (half_lives(begin) > kMostHalfLives ||
      (afterwards && (was_reset || policy.parameters().usage_window > 0))) {
    return false;
  }
  const double undecay = std::exp2(std::min(half_lives(span.first_arrival), 500.0));
  left.resize(tree.size());
  for (std::uint32_t at = 0; at < tree.size(); ++at) {
    const double rest = given(at) - (afterwards ? left[at] : 0);
    if (rest > (afterwards ? kError * left[at] : 0)) {
      beginning.usage_held.emplace_back(tree[at].id, rest * undecay);
    }
  }
  if (!beginning.usage_held.empty()) {
    beginning.notes.emplace_back(
        afterwards ? "the replay begins with the usage then held: sshare's, less what the trace's "
                     "jobs added, with the decay since undone"
                   : "the replay begins with sshare's usage, which is too small to be from after "
                     "the trace");
  }
  return true;
}

// The first jobs of a trace meet an empty machine in the replay. If they really waited far longer
// than they would have there, jobs that the trace lacks were in their way.
bool begins_while_busy(const Workload& workload) {
  constexpr std::size_t kFewestJobs = 50;
  constexpr std::size_t kFirstJobs = 20;
  constexpr Time kLongWait = 300;
  if (workload.jobs.size() < kFewestJobs) return false;
  const auto order = order_of_arrival(workload);
  const Schedule record = as_recorded(workload);
  Time recorded = 0;
  for (const std::uint32_t at : std::span(order).first(kFirstJobs)) {
    if (record.starts[at] == 0) return false;
    recorded += record.of(workload, at).wait();
  }
  if (recorded < kLongWait * Time{kFirstJobs}) return false;
  const std::size_t sample = std::min<std::size_t>(order.size() - 1, 50 * kFirstJobs);
  const Workload early = workload.between(0, workload.jobs[order[sample]].eligible + 1);
  const Schedule schedule = replay(early, early.context.policy);
  const auto early_order = order_of_arrival(early);
  Time replayed = 0;
  for (const std::uint32_t at : std::span(early_order).first(kFirstJobs)) {
    replayed += schedule.of(early, at).wait();
  }
  return recorded - replayed > std::max(replayed, kLongWait * Time{kFirstJobs});
}

// By then nearly all the jobs that the trace lacks would have ended.
Time usual_turnaround(const Workload& workload) {
  std::vector<Time> times;
  for (const Workload::Entry& job : workload.jobs) {
    if (job.waited != kNoIndex) times.push_back(Time{job.waited} + job.run);
  }
  if (times.empty()) return 0;
  const auto most = times.begin() + static_cast<std::ptrdiff_t>(times.size() * 95 / 100);
  std::nth_element(times.begin(), most, times.end());
  return *most;
}

}  // namespace

Result<Beginning> choose_beginning(const Workload& workload, const BeforeTrace& known) {
  const TraceSpan span(workload);
  const Policy& policy = *workload.context.policy;
  Beginning beginning;
  const bool knows_usage =
      !known.usage.empty() && find_usage_held(workload, known, span, beginning);
  const bool knows_jobs = known.facts.from != 0;
  if (known.warm_up == 0) return beginning;
  if (known.warm_up) {
    beginning.counted_from = std::max(known.facts.from, span.first_arrival) + *known.warm_up;
    if (beginning.counted_from > span.last_arrival) {
      return failure(fmt::format("--warm-up leaves no job: the last arrives at {}",
                                 format_time(span.last_arrival)));
    }
  } else if (knows_jobs ? span.first_arrival < known.facts.from : begins_while_busy(workload)) {
    if (!knows_jobs && !(workload.slurm && known.ran_under_slurm)) {
      beginning.notes.emplace_back(
          "the trace seems to begin on a busy machine, and this replay begins on an empty one; "
          "--warm-up leaves the first jobs out of the figures");
      return beginning;
    }
    // sacct lists the jobs that had not ended by its start time, so none ended before that.
    const Time start = knows_jobs ? known.facts.from : span.first_end;
    Time length = knows_jobs ? 0 : usual_turnaround(workload);
    if (!knows_usage && policy.settings().weights[kFairshare] > 0) {
      const Time half_life = policy.settings().half_life;
      length = std::max(length, half_life > 0 ? half_life : kEndOfTime);
    }
    if (start <= span.last_arrival) {
      beginning.counted_from = start + std::min(length, (span.last_arrival - start) / 4);
    }
  }
  return beginning;
}

}  // namespace priority::replay
