// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/fit/fit.h"

#include <algorithm>
#include <map>
#include <span>

namespace priority::replay {
namespace {

using Tasks = std::span<const std::uint32_t>;

// sacct shows a throttle only in SubmitLine, and so not one that is in the script. But each time
// that a throttle lets go, Slurm gives the tasks that are left a new eligible time. So if all late
// ones became eligible just as a task ended, the throttle is the most that ever ran at once.
std::uint32_t infer_throttle(const Workload& workload, Tasks tasks) {
  constexpr Time kLongestLag = 90;
  std::vector<Time> starts;
  std::vector<Time> ends;
  for (const std::uint32_t at : tasks) {
    const Workload::Entry& task = workload.jobs[at];
    if (task.recorded_start() == 0) return 0;
    starts.push_back(task.recorded_start());
    ends.push_back(task.recorded_start() + task.run);
  }
  std::sort(starts.begin(), starts.end());
  std::sort(ends.begin(), ends.end());
  bool held_back = false;
  for (const std::uint32_t at : tasks) {
    const Time eligible = workload.jobs[at].eligible;
    if (eligible <= starts[0]) continue;
    const auto next_end = std::upper_bound(ends.begin(), ends.end(), eligible);
    if (next_end == ends.begin() || eligible - next_end[-1] > kLongestLag) return 0;
    held_back = true;
  }
  std::size_t most = 1;
  for (std::size_t started = 0, ended = 0; started < starts.size(); ++started) {
    while (ended < started && ends[ended] <= starts[started]) ++ended;
    most = std::max(most, started + 1 - ended);
  }
  return held_back ? static_cast<std::uint32_t>(most) : 0;
}

void arrive_together(Workload& workload, Tasks tasks) {
  Time first = kEndOfTime;
  for (const std::uint32_t at : tasks) first = std::min(first, workload.jobs[at].eligible);
  for (const std::uint32_t at : tasks) {
    Workload::Entry& task = workload.jobs[at];
    const Time start = task.recorded_start();
    if (task.eligible > first && start != 0) {
      workload.recorded_detours.try_emplace(
          task.source, JobTimeline{task.eligible, start, start + task.run, task.run});
    }
    task.eligible = first;
    task.set_recorded_start(start);
  }
}

}  // namespace

void gather_arrays(const Trace& trace, Workload& workload) {
  // Backfill plans for no more than this many tasks of an array, unless told otherwise.
  constexpr std::size_t kManyTasks = 20;
  std::map<std::pair<Time, std::uint64_t>, std::vector<std::uint32_t>> arrays;
  for (std::uint32_t at = 0; at < workload.jobs.size(); ++at) {
    const TraceJob& job = source_of(trace, workload.jobs[at]);
    if (job.in_array) arrays[{job.submit, job.number >> 32U}].push_back(at);
  }
  for (const auto& [id, tasks] : arrays) {
    std::uint32_t throttle = 0;
    for (const std::uint32_t at : tasks) {
      throttle = std::max<std::uint32_t>(throttle, source_of(trace, workload.jobs[at]).throttle);
    }
    if (throttle == 0) throttle = infer_throttle(workload, tasks);
    if (throttle >= tasks.size()) throttle = 0;
    if (throttle == 0 && tasks.size() <= kManyTasks) continue;
    if (throttle > 0) arrive_together(workload, tasks);
    for (const std::uint32_t at : tasks) {
      workload.jobs[at].array = static_cast<std::uint32_t>(workload.throttles.size());
    }
    workload.throttles.push_back(throttle);
  }
}

}  // namespace priority::replay
