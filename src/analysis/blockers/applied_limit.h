// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/live_comparison.h"

namespace priority {

/// A limit that is in force for one row, with how full it is.
struct AppliedLimit {
  const LiveLimit* limit = nullptr;
  /// Whose it is: one of these two.
  const Association* association = nullptr;
  const Qos* qos = nullptr;
  bool of_partition = false;  ///< the QOS is the partition's

  double value = 0;     ///< after the QOS's LimitFactor
  double used = 0;      ///< 0 for a limit on each job
  double promised = 0;  ///< of a budget that must cover whole jobs: what running ones may yet use
  double needed = 0;    ///< what the job would add
  bool covers_whole_job = true;  ///< if not, a budget stops jobs only once it is spent

  /// Whether it would stop the job with `taken` in use and promised.
  [[nodiscard]] bool stops_at(double taken) const;
  [[nodiscard]] bool stops() const { return stops_at(used + promised); }
};

/// The limits of the row's QOS and associations in their order of precedence, without those that
/// an earlier one overrides: the partition's QOS and the job's (or the other way round under
/// OverPartQOS), the user, then each account up to the root. Empty unless limits are enforced.
std::vector<AppliedLimit> applied_limits(const LiveComparison& comparison, std::uint32_t row);

/// As sacctmgr spells it: `GrpTRESMins`, `MaxJobsPerUser`.
std::string limit_name(const LiveLimit& limit, bool of_qos);

/// The kind of limit that one of Slurm's reasons names. It does not say whose.
struct LimitReason {
  LiveLimit limit;
  bool of_qos = false;
  std::string family;  ///< `cpu`, `mem`, `gres`...; empty if the reason has none

  static std::optional<LimitReason> parse(std::string_view reason);
  [[nodiscard]] bool names(const AppliedLimit& applied, const TresNames& tres) const;
};

}  // namespace priority
