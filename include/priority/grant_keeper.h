// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <memory>
#include <string>

#include "priority/balances.h"
#include "priority/books.h"
#include "priority/snapshot.h"

namespace priority {

/// Works out balances from the tables of grants and the daily usage, and from nothing else. It only
/// remembers how far it got, so that days which have not changed need not be drawn again.
class GrantKeeper {
 public:
  /// Gives `usage`, which is from Books::usage(), its balances on the day `today`. `committed` is
  /// what running jobs may still cost.
  void add_balances(const Context& context, const Books& books, Holder::Kind kind, Day today,
                    const DailyUsage& committed, Usage& usage);

 private:
  class Draws;
  std::map<std::string, std::shared_ptr<Draws>> ledgers_;
};

/// Puts one ledger's balances in `usage`, with the usage that fair share sees in that ledger.
void use_balances(std::size_t ledger, std::shared_ptr<const GrantBalances> balances,
                  const Tree& tree, Usage& usage);

/// Adds to `committed` what a run costs if it goes on for that long.
void commit_run(const Receipt& receipt, double seconds, DailyUsage& committed);

}  // namespace priority
