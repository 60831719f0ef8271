// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

#include "replay/workload.h"

namespace priority::replay {

/// Sees each recalculation. Those that could change nothing are left out. It returns the time
/// before which it can do without another.
using Observer = std::function<Time(const Snapshot&)>;

/// By Column: the jobs for which its formula had no value when they arrived.
using Gaps = std::array<std::size_t, kColumns>;

/// What became of each job of a workload.
struct Schedule {
  std::vector<Time> starts;  ///< of each job's first run; 0 if unknown
  /// The jobs that did not simply arrive and run once, as their Entry says.
  std::unordered_map<std::uint32_t, JobTimeline> detours;
  Gaps gaps{};

  [[nodiscard]] JobTimeline of(const Workload& workload, std::uint32_t job) const;
};

struct ReplayOptions {
  std::uint64_t seed = 0;  ///< for the phases of slurmctld's timers; the easy model has none
  Observer observe{};
  std::atomic<std::uint64_t>* started = nullptr;  ///< counts jobs as they start
};

/// Runs a workload under the model that it was fitted for. As in the plugin, a job is scored when
/// it arrives and at each recalculation.
///
/// `policy` may differ from the workload's own in its weights and durations only.
Schedule replay(const Workload& workload, std::shared_ptr<const Policy> policy,
                const ReplayOptions& options = {});

/// What the trace says really happened.
Schedule as_recorded(const Workload& workload);

/// The workload's jobs in the order that they become eligible.
std::vector<std::uint32_t> order_of_arrival(const Workload& workload);

}  // namespace priority::replay
