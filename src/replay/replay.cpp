// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/replay.h"

#include <algorithm>
#include <numeric>

#include "replay/easy/engine.h"
#include "replay/slurm/engine.h"

namespace priority::replay {

JobTimeline Schedule::of(const Workload& workload, std::uint32_t job) const {
  if (!detours.empty()) {
    if (const auto found = detours.find(job); found != detours.end()) return found->second;
  }
  const Workload::Entry& entry = workload.jobs[job];
  return {entry.eligible, starts[job], starts[job] + entry.run, entry.run};
}

Schedule replay(const Workload& workload, std::shared_ptr<const Policy> policy,
                const ReplayOptions& options) {
  if (workload.jobs.empty()) return {};
  return (workload.slurm ? replay_slurm : replay_easy)(workload, std::move(policy), options);
}

Schedule as_recorded(const Workload& workload) {
  Schedule schedule;
  schedule.starts.reserve(workload.jobs.size());
  for (std::uint32_t at = 0; at < workload.jobs.size(); ++at) {
    const Workload::Entry& job = workload.jobs[at];
    schedule.starts.push_back(job.recorded_start());
    const auto found = workload.recorded_detours.find(job.source);
    if (found != workload.recorded_detours.end()) schedule.detours.emplace(at, found->second);
  }
  return schedule;
}

std::vector<std::uint32_t> order_of_arrival(const Workload& workload) {
  const auto earlier = [&](std::uint32_t a, std::uint32_t b) {
    return workload.jobs[a].eligible < workload.jobs[b].eligible;
  };
  std::vector<std::uint32_t> order(workload.jobs.size());
  std::iota(order.begin(), order.end(), 0);
  if (!std::is_sorted(order.begin(), order.end(), earlier)) {
    std::stable_sort(order.begin(), order.end(), earlier);
  }
  return order;
}

}  // namespace priority::replay
