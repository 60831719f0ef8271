// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "analysis/caveats.h"
#include "live/view.h"
#include "priority/balances.h"

// What `spolicy balance` shows.
namespace priority::inline analysis {

struct BalanceQuestion {
  std::string account{};  ///< and those below it
  std::string user{};
  std::string ledger{};
  /// Without an account or a user: whose balances to show; empty for everybody's.
  std::string caller{};
};

/// The grants of one holder, or one of Slurm's GrpTRESMins budgets as a grant with no dates.
struct ListedBalance {
  std::string ledger;  ///< empty for a budget
  GrantBalance balance;
  Day today = 0;
  std::string tres{};  ///< these two are of a budget
  std::string qos{};
};

/// `view` is of Detail::kShares, or for the caller alone kOwnShares. It fails if the policy keeps
/// grants and they cannot be seen.
Result<std::vector<ListedBalance>> list_balances(const LiveView& view,
                                                 const BalanceQuestion& question, Caveats& caveats);

}  // namespace priority::inline analysis
