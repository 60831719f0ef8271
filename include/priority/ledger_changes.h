// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "priority/ledger.h"

namespace priority {

/// What has happened to a Ledger since it was saved. Decay is one number for all rows, so its size
/// follows what ran, and not how many rows there are.
struct LedgerChanges {
  /// A row as it is now.
  struct Row {
    LedgerState::Row row;
    std::vector<double> counters;
    /// For each window, decayed usage in its open bucket and then in those before, newest first.
    /// It stops where the buckets are unchanged.
    std::vector<std::vector<double>> buckets;
  };

  Time time = 0;
  double left = 1;                 ///< of each unit of usage, after decay
  std::vector<double> open_since;  ///< of each window
  std::vector<Holder> removed;
  std::vector<Row> rows;
  std::vector<std::uint32_t> dropped_marks;
  std::vector<std::pair<std::uint32_t, LedgerState::Mark>> marks;

  /// Whether nothing has happened but that time has passed.
  [[nodiscard]] bool idle() const {
    return removed.empty() && rows.empty() && dropped_marks.empty() && marks.empty();
  }
};

}  // namespace priority
