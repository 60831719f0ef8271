// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <bitset>
#include <memory>
#include <string>
#include <vector>

#include "priority/cluster.h"
#include "priority/parameters.h"
#include "priority/settings.h"

namespace priority {

enum class Algorithm : std::uint8_t { kFairTree, kClassic, kDepthOblivious };

/// One of the tables that a policy can name.
struct TableKind {
  std::string_view key;
  Need need;
  std::string Parameters::*path;
  std::shared_ptr<const Table> Tables::*slot;
};
inline constexpr std::array<TableKind, 4> kTableKinds{{
    {"account_data", Need::kAccountTable, &Parameters::account_data, &Tables::accounts},
    {"user_data", Need::kUserTable, &Parameters::user_data, &Tables::users},
    {"partition_data", Need::kPartitionTable, &Parameters::partition_data, &Tables::partitions},
    {"qos_data", Need::kQosTable, &Parameters::qos_data, &Tables::qos},
}};

/// Settings, checked and compiled against the cluster's TRES. Immutable.
class Policy {
 public:
  /// Each distinct total over the queue costs memory for every waiting job.
  static constexpr std::size_t kMaxTotals = 64;

  /// On failure, one problem for each setting that is wrong.
  static tl::expected<std::shared_ptr<const Policy>, std::vector<Problem>> compile(
      Settings settings, TresNames tres);

  Policy(const Policy&) = delete;
  Policy& operator=(const Policy&) = delete;

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const Parameters& parameters() const { return parameters_; }
  [[nodiscard]] const TresNames& tres() const { return tres_; }
  [[nodiscard]] Algorithm algorithm() const;

  /// Seconds between recalculations, at least 1.
  [[nodiscard]] Time calc_period() const;

  /// The column's formula, or null if it has the default factor.
  [[nodiscard]] const Formula* formula(Column column) const { return formulas_[column]; }

  struct TresWeight {
    std::size_t tres = 0;
    double weight = 0;
  };
  /// PriorityWeightTRES, without the zeros.
  [[nodiscard]] const std::vector<TresWeight>& tres_weights() const { return tres_weights_; }

  // What the formulas read, so that nothing else need be gathered.

  [[nodiscard]] bool reads(Variable variable) const {
    return reads_[static_cast<std::size_t>(variable)];
  }
  /// What the columns' formulas, the lets and the rules need.
  [[nodiscard]] Needs needs() const { return needs_; }
  /// What the named ledgers' `charge` formulas need.
  [[nodiscard]] Needs needs_of_charges() const { return needs_of_charges_; }
  /// What formulas need of one named ledger, as they would of the main one.
  [[nodiscard]] Needs needs_of_ledger(std::size_t index) const { return needs_of_ledgers_[index]; }
  /// What one column needs, with or without a formula.
  [[nodiscard]] Needs needs(Column column) const {
    return formulas_[column] != nullptr ? formulas_[column]->needs()
                                        : describe(kDefaultFactors[column]).needs;
  }
  /// Whether a job's priority can depend on other pending jobs.
  [[nodiscard]] bool reads_queue() const { return needs_.any(Need::kQueue); }
  /// Whether any formula has to be worked out for each job.
  [[nodiscard]] bool varies_by_job() const {
    return std::any_of(formulas_.begin(), formulas_.end(), [](const Formula* each) {
      return each != nullptr && each->varies_by_job();
    });
  }
  [[nodiscard]] bool has_grants() const {
    return std::ranges::any_of(parameters_.ledgers,
                               [](const LedgerRule& each) { return !each.grants.empty(); });
  }
  /// Whether a grant or a rule could keep a job from starting.
  [[nodiscard]] bool stops_jobs() const {
    return std::ranges::any_of(parameters_.ledgers, &LedgerRule::stops_jobs) ||
           std::ranges::any_of(parameters_.rules, &SiteRule::stops);
  }
  /// The TRES of each `fair_tree('name')`.
  [[nodiscard]] const std::vector<std::size_t>& fair_tree_tres() const { return fair_tree_tres_; }
  /// The distinct group totals.
  [[nodiscard]] const std::vector<Input>& totals() const { return totals_; }

  /// The columns that are read of a table.
  struct Columns {
    std::vector<std::string> numbers;
    std::vector<std::string> texts;
  };
  /// `table` is one of the needs in kTableKinds.
  [[nodiscard]] const Columns& columns(Need table) const;

 private:
  class Binder;

  Policy() = default;

  // What scoring reads comes first, and close together.
  std::array<const Formula*, kColumns> formulas_{};
  Needs needs_;
  std::bitset<kVariableRows.size()> reads_;
  std::vector<TresWeight> tres_weights_;
  TresNames tres_;
  Settings settings_;
  Parameters parameters_;
  std::vector<std::size_t> fair_tree_tres_;
  std::vector<Input> totals_;
  std::array<Columns, kTableKinds.size()> columns_;
  Needs needs_of_charges_;
  std::vector<Needs> needs_of_ledgers_;
};

}  // namespace priority
