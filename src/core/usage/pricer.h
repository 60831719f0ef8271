// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>

#include "priority/named_ledgers.h"
#include "priority/snapshot.h"

namespace priority {

/// Works out a ledger's `charge` for a run. It costs nothing until it is first asked.
class Pricer {
 public:
  /// `context` must outlive it.
  explicit Pricer(const Context& context) : context_(context) {}

  /// What each second costs in one of the policy's ledgers: finite, and not below 0, unless
  /// RunDetails::prices says otherwise.
  double price(const LedgerRule& rule, const Run& run, const RunDetails& details);

 private:
  const Context& context_;
  std::optional<Snapshot> snapshot_;
};

}  // namespace priority
