// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/blockers/blocker_finder.h"
#include "analysis/ranked_queue.h"
#include "site/scheduler_settings.h"

namespace priority::inline analysis {

/// What backfill has planned, as the waiting jobs' start times and nodes show it. Backfill keeps
/// whole nodes for a job, and only from jobs that are behind it.
class BackfillPlan {
 public:
  /// The queue must have its ranks.
  BackfillPlan(const LiveView& view, const RankedQueue& queue, const BlockerFinder& blockers,
               const site::SchedulerSettings& settings);

  /// Whether a scheduler gets as far down the queue as this row.
  [[nodiscard]] bool reaches(std::uint32_t row) const { return reached_[row]; }

  /// From when a job ahead of the row has the node; infinity if none does.
  [[nodiscard]] double taken_from(std::size_t node, std::uint32_t row) const;

 private:
  struct Claim {
    std::uint32_t place = 0;  // in the order of all partitions together
    Time from = 0;
  };

  void find_reached(std::span<const std::uint32_t> order, const BlockerFinder& blockers);
  void add_claims(std::span<const std::uint32_t> order, const NodeSupply& supply);
  void claim(std::size_t node, std::uint32_t row, Time from);

  const LiveView& view_;
  const site::SchedulerSettings& settings_;
  std::vector<std::uint32_t> places_;       // by row
  std::vector<bool> reached_;               // by row
  std::vector<std::vector<Claim>> claims_;  // by node; each is further back and begins sooner
};

}  // namespace priority::inline analysis
