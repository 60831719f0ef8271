// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "site/site.h"

// Which limits apply to a job, and what it counts for in each.

namespace priority::site {

/// What a job runs under.
struct JobPlace {
  std::uint32_t association = 0;  ///< an id
  std::uint32_t partition = 0;    ///< positions in Site::cluster
  std::uint32_t qos = kNoIndex;
};

struct AppliedLimit {
  const Limit* limit = nullptr;
  /// Whose it is: one of these two. A user's Max limit may be an account's, which the user
  /// inherits.
  const Association* association = nullptr;
  const Qos* qos = nullptr;
  bool of_partition = false;  ///< the QOS is the partition's
  /// An earlier limit of the same kind governs the job. The job still counts towards this one.
  bool overridden = false;
  double value = 0;  ///< after the QOS's LimitFactor
};

/// A job's limits in their order of precedence: the partition's QOS and the job's (the other way
/// round under OverPartQOS), the user, then each account up to the root. Empty unless limits are
/// enforced.
std::vector<AppliedLimit> applied_limits(const Site& site, const JobPlace& place);

/// "account physics", "user ann in account physics" or "QOS high".
std::string owner_of(const std::string& account, const std::string& user);
std::string owner_of(const AppliedLimit& applied);

/// What a job counts for in one limit. For a limit on time, the amounts are for each minute.
struct LimitCharge {
  double asked = 0;  ///< what must fit for it to start
  double held = 0;   ///< what it adds while it runs
  /// A job that is not charged is not stopped by what other jobs were.
  bool ignores_use = false;
};

/// `tres` has the job's counts, in the order of Site::tres. `qos` is a position, or kNoIndex.
LimitCharge charge_in(const Site& site, const Limit& limit, std::uint32_t qos,
                      std::span<const std::uint64_t> tres);

}  // namespace priority::site
