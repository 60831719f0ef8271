// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "priority/cluster.h"
#include "priority/result.h"
#include "site/limit.h"

namespace priority::site {

/// What sacctmgr or sshare says of one association or QOS, by record_key().
using RecordValues = std::map<std::string, std::string>;

/// One spelling for each of sacctmgr's: `MaxTRESPerUser` and `MaxTRESPU` are both `maxtrespu`.
std::string record_key(std::string_view written);

/// The number under `key`, or `fallback` if there is none.
Result<double> record_number(const RecordValues& values, const std::string& key, double fallback);

/// The flags of a QOS that are read.
inline constexpr auto kQosFlags = std::to_array<std::pair<std::string_view, bool AccountRules::*>>(
    {{"OverPartQOS", &AccountRules::over_partition_qos},
     {"UsageFactorSafe", &AccountRules::usage_factor_safe},
     {"NoReserve", &AccountRules::no_reserve},
     {"Relative", &AccountRules::relative}});

/// Adds to `tres` those that the limits name. Fails at the first value that cannot be read.
Result<AccountRules> parse_rules(const RecordValues& values, TresNames& tres);

}  // namespace priority::site
