// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/blockers/backfill_plan.h"

namespace priority::inline analysis {

/// Whether a waiting job could start now. Both are empty if it could not, or if that is unknown.
struct Opening {
  bool as_it_is = false;
  std::optional<Time> time_limit{};  ///< a shorter one with which it could
};

/// Works that out from the free nodes, the limits, the reservations and backfill's plan. It counts
/// on no preemption, and finds no opening for a heterogeneous job.
class OpeningFinder {
 public:
  /// All must outlive it.
  OpeningFinder(const LiveView& view, const RankedQueue& queue, const BlockerFinder& blockers);

  Opening find(std::uint32_t row);

  /// What PrivateData hides of all that this needs. With any, it finds nothing.
  [[nodiscard]] const std::vector<std::string>& unseen() const { return unseen_; }

 private:
  [[nodiscard]] double under_limits(std::uint32_t row) const;
  [[nodiscard]] double until_reserved(std::size_t node, const LiveJob& job) const;
  double on_nodes(std::uint32_t row);

  const LiveView& view_;
  const RankedQueue& queue_;
  const BlockerFinder& blockers_;
  site::SchedulerSettings settings_;
  std::vector<std::string> unseen_;
  std::optional<BackfillPlan> plan_;  // made once a job fits on the free nodes
};

}  // namespace priority::inline analysis
