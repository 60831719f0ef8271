// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string_view>
#include <unordered_set>

#include "live/view.h"

namespace priority::inline analysis {

/// Whose jobs have arrived, started or ended since some time. It points into the view.
class RecentChanges {
 public:
  RecentChanges(const LiveView& view, Time since);

  /// Whether any of that goes into the formula's value for this row.
  [[nodiscard]] bool touch(const Formula& formula, std::uint32_t row) const;

 private:
  const LiveView& view_;
  bool any_ended_ = false;
  std::unordered_set<std::uint32_t> users_;
  std::unordered_set<std::string_view> accounts_;
  std::unordered_set<std::uint32_t> partitions_;
};

}  // namespace priority::inline analysis
