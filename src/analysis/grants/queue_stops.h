// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "analysis/ranked_queue.h"
#include "priority/admission.h"

namespace priority::inline analysis {

/// Which waiting jobs a setup's grants and rules stop, by the plugin's own test.
class QueueStops {
 public:
  /// All three must outlive it, and `queue` must be of that setup.
  QueueStops(const LiveView& view, const Setup& setup, const RankedQueue& queue);

  /// Whether all that a stop depends on can be seen. If not, a stop may be missed.
  [[nodiscard]] bool complete() const { return complete_; }

  /// Nothing if the job may start in that row of the view.
  [[nodiscard]] std::optional<Stop> of_row(std::uint32_t row) const;
  /// Nothing if it may start in any row. A heterogeneous job is stopped with any of its components.
  [[nodiscard]] std::optional<Stop> of_job(std::uint32_t job) const;
  /// The longest time limit below its own, in whole minutes, with which a stopped row could start.
  [[nodiscard]] std::optional<Time> shorter_time_limit(std::uint32_t row) const;

 private:
  [[nodiscard]] std::span<const Job> components_of(std::uint32_t job) const;

  const LiveView& view_;
  const QueueJobs& jobs_;
  Admission admission_;
  bool complete_;
  std::map<std::uint32_t, std::vector<Job>> components_;  // that wait, by the leader's id
};

/// A waiting job that one of two setups stops.
struct StopChange {
  std::uint32_t job = 0;  ///< a position in the view
  std::string reason;     ///< as squeue would show it; empty if the job is not stopped
  std::string new_reason;
};
/// Those whose reason differs, in the view's order.
std::vector<StopChange> changed_stops(const Setup& setup, const RankedQueue& old,
                                      const RankedQueue& fresh, Caveats& caveats);

/// Whether BurstBufferType names the companion, without which no job is stopped.
bool names_companion(const SlurmConf& conf);

}  // namespace priority::inline analysis
