// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "analysis/setup/setup.h"
#include "analysis/verify/difference.h"

namespace priority::inline analysis {

/// The ways in which the controller's figures are known to differ from ours.
class KnownCauses {
 public:
  explicit KnownCauses(const Setup& setup);

  /// Why the association at `at` in the tree may have another factor in sshare.
  [[nodiscard]] Cause of_association(std::uint32_t at) const;
  /// Why a column that has no formula may differ, if sprio's figure is just what that would give.
  [[nodiscard]] Cause of_column(const Difference& difference) const;

 private:
  void mark_ties();
  [[nodiscard]] Cause of_fairshare(std::uint32_t at, double points) const;
  [[nodiscard]] bool has_stale_scale(const Difference& difference) const;

  const Setup& setup_;
  bool has_new_association_ = false;
  std::vector<bool> in_tie_;  // by position
};

}  // namespace priority::inline analysis
