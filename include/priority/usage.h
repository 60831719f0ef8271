// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "priority/balances.h"

namespace priority {

/// A named ledger's usage, in lists like those of Usage.
struct LedgerPart {
  std::vector<double> raw;
  std::vector<double> previous;  ///< in the period before the last reset
};
/// By partition. The part named "" is for every partition that has none of its own: without
/// `per = partition`, for all.
using LedgerUsage = std::map<std::string, LedgerPart>;

/// What fair share sees. Each list is by position in the tree and holds an association's own
/// part, without its children's. An empty list counts as zeros.
struct Usage {
  std::vector<double> raw;  ///< billing-seconds; inside the window, if any
  std::vector<std::vector<double>>
      tres;                            ///< TRES-seconds, one list for each Policy::fair_tree_tres()
  std::vector<double> running;         ///< billing now running
  std::vector<double> running_jobs{};  ///< how many jobs that is
  /// One for each of Parameters::ledgers. What formulas read of one that is left out is missing.
  std::vector<LedgerUsage> named{};
  /// The same, but it may be short. Null for a ledger that keeps no grants, or if they are unknown.
  std::vector<std::shared_ptr<const GrantBalances>> grants{};

  [[nodiscard]] const GrantBalances* grants_of(std::size_t ledger) const {
    return ledger < grants.size() ? grants[ledger].get() : nullptr;
  }
};

}  // namespace priority
