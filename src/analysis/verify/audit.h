// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/queue_jobs.h"
#include "analysis/verify/known_causes.h"
#include "analysis/verify/recent_changes.h"

namespace priority::inline analysis {

/// Compares the controller's figures in one reading with those that a setup gives.
///
/// The controller worked each one out at some time since the last recalculation. So a figure agrees
/// if it lies between what the setup gives for then, with the usage of then, and for now.
class Audit {
 public:
  explicit Audit(const Setup& setup);

  /// Whether the job is in sprio with columns of which some can be worked out.
  [[nodiscard]] bool can_compare(const LiveJob& job) const;
  void compare(const LiveJob& job, std::vector<Difference>& differences) const;

  /// The fair share that we work out for the user at `at` in the tree, if sshare has another.
  [[nodiscard]] std::optional<double> other_fairshare(std::uint32_t at) const;
  [[nodiscard]] const KnownCauses& causes() const { return causes_; }

  /// The columns that count but cannot be worked out.
  [[nodiscard]] std::vector<std::string> skipped_columns() const;

 private:
  [[nodiscard]] Usage usage_then() const;
  [[nodiscard]] double rounding(std::uint32_t at) const;
  [[nodiscard]] bool agrees_between(const Job& job, Difference& difference) const;
  void compare_row(std::uint32_t row, std::vector<Difference>& differences) const;

  const LiveView& view_;
  const Setup& setup_;
  QueueJobs jobs_;
  Time earliest_;
  std::optional<std::vector<double>> totals_then_;
  Snapshot then_;
  Snapshot now_;
  std::vector<double> lagging_factors_;  // by position; see the constructor
  RecentChanges changes_;
  RecentChanges accruals_;
  KnownCauses causes_;
  std::array<bool, kColumns + 1> computable_{};
  bool any_computable_ = false;
};

}  // namespace priority::inline analysis
