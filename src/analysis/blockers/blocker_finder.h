// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "analysis/blockers/node_supply.h"
#include "analysis/grants/queue_stops.h"

namespace priority::inline analysis {

/// Finds what stops a pending job in one partition and QOS, other than waiting its turn.
class BlockerFinder {
 public:
  /// `settings` are those in force. `stops` is null if the policy stops no job. All must outlive
  /// it.
  BlockerFinder(const LiveView& view, const Settings& settings, const QueueStops* stops = nullptr);

  /// Where several things do, the one that Slurm would come to first.
  std::optional<Blocker> find(std::uint32_t row);

  /// The same as find(), at far less cost where a limit stops the job.
  [[nodiscard]] bool is_blocked(std::uint32_t row) const;

  /// The limit that keeps the job from earning age, if one does.
  [[nodiscard]] std::optional<LimitUse> accrual_limit(std::uint32_t row) const;

  /// Nothing if no grant or rule stops the job, as far as can be seen.
  [[nodiscard]] std::optional<Blocker> of_policy(std::uint32_t row) const;
  [[nodiscard]] bool sees_all_stops() const { return stops_ == nullptr || stops_->complete(); }

  [[nodiscard]] bool is_at_cpus_per_node(std::uint32_t row) const {
    return of_cpus_per_node(row).has_value();
  }

  [[nodiscard]] const NodeSupply& nodes() const { return nodes_; }

 private:
  [[nodiscard]] Blocker of_dependency(const LiveJob& job) const;
  [[nodiscard]] std::optional<Stop> stop_of(std::uint32_t row) const;
  [[nodiscard]] bool is_certain(const LimitUse& use, const LiveJob& job) const;
  [[nodiscard]] std::optional<LimitUse> stopping_limit(std::uint32_t row) const;
  [[nodiscard]] std::optional<LimitUse> passed_by_allocation(
      std::uint32_t row, const std::optional<LimitUse>& named) const;
  [[nodiscard]] std::optional<Blocker> of_cpus_per_node(std::uint32_t row) const;
  [[nodiscard]] std::optional<Blocker> find_other(std::uint32_t row) const;

  const LiveView& view_;
  const Settings& settings_;
  const QueueStops* stops_;
  NodeSupply nodes_;
  IdIndex jobs_;
  std::vector<std::uint32_t> running_;                              // rows
  std::vector<double> cpus_in_use_;                                 // by partition
  std::map<std::uint32_t, std::vector<std::uint32_t>> components_;  // waiting rows, by het_id
  std::uint32_t most_threads_ = 1;
  // A user's jobs mostly wait alike: by limit, association, need, value and use.
  std::map<std::tuple<const site::Limit*, std::uint32_t, double, double, double>, Blocker>
      outlooks_;
};

}  // namespace priority::inline analysis
