// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "replay/replay.h"

namespace priority::replay {

/// Fair share over time, in equal steps from the first arrival to the last.
/// Accounts are positions in the tree, and include their sub-accounts.
class History {
 public:
  static constexpr std::size_t kSteps = 48;

  explicit History(const Workload& workload);

  /// An Observer for replay().
  Time observe(const Snapshot& snapshot);
  void add_usage(const Workload& workload, const Schedule& schedule);

  [[nodiscard]] Time start_of(std::size_t step) const {
    return begin_ + static_cast<Time>(step) * step_;
  }
  /// The billing of all jobs in each step, in hours.
  [[nodiscard]] std::vector<double> hours() const;
  /// The account's part of all billing in each step; missing where nothing ran.
  [[nodiscard]] std::vector<double> usage(std::uint32_t account) const;
  /// The mean fair-share factor of its users that have jobs, early in each step.
  [[nodiscard]] std::vector<double> factor(std::uint32_t account) const;

 private:
  [[nodiscard]] std::size_t step_of(Time time) const {
    return static_cast<std::size_t>((time - begin_) / step_);
  }

  Time begin_ = 0;
  Time step_ = 1;
  std::vector<double> has_jobs_;              // by position: 1 or 0
  std::vector<double> users_;                 // by position
  std::vector<std::vector<double>> factors_;  // by step, then position; summed over users
  std::vector<std::vector<double>> billed_;
};

}  // namespace priority::replay
