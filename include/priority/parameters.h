// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "priority/cluster.h"
#include "priority/formula.h"
#include "priority/settings.h"
#include "priority/tree.h"

namespace priority {

/// A setting that cannot be used.
struct Problem {
  /// PriorityParameters, PriorityWeightTRES, FairShareDampeningFactor or kPolicyFileSetting
  std::string setting;
  std::string message;
  FilePlace place{};  ///< in the policy file; the message starts with it too

  static Problem in_file(std::string_view file, FilePlace place, const std::string& cause);
};

struct Let {
  std::string name;  ///< in lower case
  Formula formula;
};

/// One `[ledger]` of the policy file.
struct LedgerRule {
  std::string name;  ///< in lower case
  Formula charge;
  std::optional<Time> half_life{};  ///< nothing: PriorityDecayHalfLife. 0: no decay
  Time window = 0;                  ///< 0: none
  ResetPeriod reset = ResetPeriod::kNone;
  ShareSource shares = ShareSource::kAssigned;
  std::vector<Formula> shares_columns{};  ///< one input each: an account's or a user's column
  bool shares_by_grants = false;
  bool per_partition = false;
  std::string grants{};  ///< the table's path; empty if it keeps none
  double overdraft = 0;

  [[nodiscard]] bool stops_jobs() const { return !grants.empty() && overdraft != kInfinity; }
  /// What its usage and shares are worked out from.
  [[nodiscard]] Needs needs() const;
};

/// One `[rule]` of the policy file.
struct SiteRule {
  std::string name;  ///< in lower case
  Formula when;
  std::string say{};
  bool stops = false;
};

/// PriorityParameters and its policy file, parsed.
struct Parameters {
  std::array<std::optional<Formula>, kColumns> formulas;  ///< by Column; none: the default factor
  Time usage_window = 0;                                  ///< 0: none
  Time calc_period = 0;                                   ///< 0: PriorityCalcPeriod
  ShareSource shares = ShareSource::kAssigned;
  std::string account_data;
  std::string user_data;
  std::string partition_data;
  std::string qos_data;
  std::string file;
  std::string publish_dir;
  Time keep_receipts = 400 * kDay;                         ///< 0: none are kept
  std::uint64_t receipts_limit = std::uint64_t{1} << 30U;  ///< bytes
  std::vector<Let> lets;
  std::vector<LedgerRule> ledgers;
  std::vector<SiteRule> rules;

  /// From Settings::parameters and Settings::policy_text.
  static tl::expected<Parameters, Problem> read(const Settings& settings);
};

}  // namespace priority
