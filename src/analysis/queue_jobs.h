// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>
#include <vector>

#include "analysis/setup/setup.h"

namespace priority::inline analysis {

/// Slurm gives a job its accrue time up to this long after it turns eligible.
inline constexpr Time kAccrualDelay = 120;

/// The view's jobs as the core scores them under one setup. It points into both.
class QueueJobs {
 public:
  /// `later` moves the clock, with the same jobs pending.
  QueueJobs(const LiveView& view, const Setup& setup, Time later = 0);
  QueueJobs(const QueueJobs&) = delete;
  QueueJobs& operator=(const QueueJobs&) = delete;

  [[nodiscard]] std::span<const Job> all() const { return jobs_; }
  // By position in the view's rows.
  [[nodiscard]] const Job& job(std::uint32_t row) const { return jobs_[view_.rows[row].job]; }
  [[nodiscard]] const Placement& placement(std::uint32_t row) const { return placements_[row]; }

 private:
  const LiveView& view_;
  std::vector<Placement> placements_;
  std::vector<Job> jobs_;
};

}  // namespace priority::inline analysis
