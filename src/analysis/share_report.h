// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "analysis/ledger_view.h"
#include "analysis/setup/setup.h"

namespace priority::inline analysis {

/// A GrpTRESMins limit on one TRES, in hours of it. Memory is in MB-hours.
struct ShareBudget {
  const Association* owner = nullptr;
  std::string_view tres;
  double granted = 0;
  double used = 0;  ///< decayed, as Slurm counts it against the limit

  [[nodiscard]] double left() const { return std::max(granted - used, 0.0); }
};

/// An association in `spolicy shares`. A number that is unknown is missing.
struct ShareRow {
  const Association* association = nullptr;
  std::optional<std::uint32_t> parent_id;
  std::optional<std::string> parent;
  std::size_t depth = 0;
  double raw_usage = 0;
  Standing standing;
  std::vector<double> values;           ///< by ShareReport::columns()
  double counted_shares = kMissing;     ///< those that the policy uses
  std::vector<ShareBudget> budgets;     ///< its own, then those above it
  std::string_view ledger_partition{};  ///< in a ledger that is split by partition
};

/// The share tree under a setup, parents first. It points into the setup.
class ShareReport {
 public:
  /// Only the rows of `user`, and only those in or below `account`, where these are not empty.
  /// With `ledger`, which must outlive it, they are that ledger's, for each of its partitions.
  ShareReport(const Setup& setup, const std::string& user, const std::string& account,
              const LedgerView* ledger = nullptr);

  [[nodiscard]] const LedgerView* ledger() const { return ledger_; }

  [[nodiscard]] const std::vector<ShareRow>& rows() const { return rows_; }
  /// The tables' columns that hold values, such as `account.end_date`.
  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  /// Each budget that applies to any of the rows, once, parents first.
  [[nodiscard]] std::vector<ShareBudget> budgets() const;
  /// Says what the budgets leave out, or that they stop no job.
  void add_caveats(Caveats& caveats) const;

 private:
  [[nodiscard]] std::vector<ShareBudget> budgets_over(std::uint32_t at) const;
  void list_table_columns();
  void switch_to_ledger();
  [[nodiscard]] std::vector<double> saved_raw_usage() const;
  void add(std::uint32_t at, std::size_t depth, const std::vector<double>& saved);

  const Setup& setup_;
  const LedgerView* ledger_;
  Snapshot snapshot_;
  std::vector<std::string> columns_;
  std::vector<ShareRow> rows_;
};

}  // namespace priority::inline analysis
