// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "analysis/setup/setup.h"

namespace priority::inline analysis {

/// A named ledger, seen as if it were the main one under a policy with no formulas.
class LedgerView {
 public:
  /// Fails if the wanted policy has no such ledger, if the plugin keeps none of that name, or if
  /// its usage or shares cannot be seen.
  static Result<LedgerView> of(const Setup& setup, const std::string& name);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Its policy has the ledger's half-life, window and reset, and its tree the ledger's shares.
  [[nodiscard]] const Context& context() const { return context_; }
  /// The cluster's if the ledger is split by partition; otherwise one with no name.
  [[nodiscard]] const std::vector<std::string>& partitions() const { return partitions_; }

  /// `usage` is under the wanted policy.
  [[nodiscard]] Snapshot snapshot(const Usage& usage, const std::string& partition, Time now) const;

 private:
  std::string name_;
  std::size_t index_ = 0;
  Context context_;
  std::vector<std::string> partitions_;
};

/// A policy with no formulas that counts usage as the ledger does.
std::shared_ptr<const Policy> policy_of_ledger(const LedgerRule& rule, const Policy& policy);

/// What differs in how `wanted` would have recorded a ledger that it reads, if anything does.
std::optional<std::string> ledger_change(const Policy& running, const Policy& wanted);

}  // namespace priority::inline analysis
