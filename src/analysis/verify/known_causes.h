// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "analysis/live_comparison.h"
#include "analysis/verify/difference.h"

namespace priority {

/// The ways in which the controller's fair share is known to differ from ours.
class KnownCauses {
 public:
  KnownCauses(const LiveComparison& comparison, const Setup& setup);

  /// Why the association at `at` in the tree may have another factor in sshare.
  [[nodiscard]] Cause of_association(std::uint32_t at) const;
  /// The same for a job's fairshare column, which must then be just what sshare's factor gives.
  [[nodiscard]] Cause of_column(std::uint32_t at, double points) const;

 private:
  void mark_ties();

  const LiveComparison& comparison_;
  const Setup& setup_;
  bool has_new_association_ = false;
  std::vector<bool> in_tie_;  // by position
};

}  // namespace priority
