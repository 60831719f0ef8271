// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/conf/slurm_conf.h"
#include "priority/policy.h"
#include "priority/table.h"

// From slurm.conf's settings to a policy and its tables.
namespace priority::inline io {

inline constexpr std::string_view kCustomType = "priority/custom";
inline constexpr const char* kCustomAssumed =
    "PriorityParameters needs PriorityType=priority/custom, so that is assumed";

/// Compiles the settings in `conf`. Null if that adds to `conf.errors`, or there were some already.
std::shared_ptr<const Policy> compile_policy(SlurmConf& conf);

/// Reads the table at `path` (null if that is empty) and sees that it has the columns `required`.
Result<std::shared_ptr<const Table>> load_table(const std::string& path,
                                                std::vector<std::string> required, bool of_users);

/// The path of `user_data` or `account_data`. A relative one starts at `conf_folder`.
std::string table_path(const Policy& policy, bool of_users, const std::string& conf_folder);

}  // namespace priority::inline io
