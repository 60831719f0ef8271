// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "priority/result.h"

namespace priority {

/// What sacctmgr or sshare says of one association or QOS, by record_key().
using RecordValues = std::map<std::string, std::string>;

/// One spelling for each of sacctmgr's: `MaxTRESPerUser` and `MaxTRESPU` are both `maxtrespu`.
std::string record_key(std::string_view written);

/// The number under `key`, or `fallback` if there is none.
Result<double> record_number(const RecordValues& values, const std::string& key, double fallback);

/// A limit on what jobs may hold together.
struct Cap {
  enum class Kind : std::uint8_t { kJobs, kAccruing, kTres, kRunMinutes, kBudget, kSubmitted };
  /// An association's own Max* limits are kPerUser.
  enum class Scope : std::uint8_t { kGroup, kPerUser, kPerAccount };

  std::string_view name;  ///< as sacctmgr spells it
  Kind kind = Kind::kJobs;
  Scope scope = Scope::kGroup;
  std::string tres;  ///< empty for a count of jobs
  double count = 0;
};

/// What an association or a QOS means to the scheduler.
struct AccountRules {
  std::vector<Cap> caps;
  // Names are in lower case.
  std::vector<std::string> preempts;
  std::string preempt_mode;  ///< empty for the cluster's
  std::vector<std::string> flags;
  Time grace = 0;
  std::vector<std::string_view> others;  ///< keys that bear on scheduling and are not read

  /// Fails at the first value that cannot be read.
  static Result<AccountRules> parse(const RecordValues& values);

  [[nodiscard]] bool has_flag(std::string_view flag) const;
};

}  // namespace priority
