// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/conf/syntax.h"

// What slurm.conf's keys and values mean.
namespace priority::inline io {

inline constexpr std::array<std::string_view, kWeightedColumns> kWeightKeys{
    "PriorityWeightAge",     "PriorityWeightAssoc",     "PriorityWeightFairshare",
    "PriorityWeightJobSize", "PriorityWeightPartition", "PriorityWeightQOS"};

/// What UNLIMITED is in a time setting.
inline constexpr Time kUnlimitedTime = 0xffffffc4;

/// As Slurm reads them: `010` is octal, `1k` is 1024 except in 16 bits, and times are rounded up to
/// minutes.
Result<std::uint64_t> parse_conf_integer(const std::string& text, std::uint64_t largest);
Result<bool> parse_conf_boolean(std::string_view text);
Result<Time> parse_conf_time(std::string_view text);

/// The keys that apply_setting() knows, as Slurm's manual spells them.
const std::vector<std::string>& setting_keys();

/// Sets one of setting_keys(), to its default if `value` is empty. Findings go to `conf`.
void apply_setting(const std::string& key, const std::string& value, const Origin& origin,
                   SlurmConf& conf);

/// Takes the NodeName, NodeSet and PartitionName lines. Findings go to `conf`.
void apply_hardware(const std::vector<ConfLine>& lines, SlurmConf& conf);

}  // namespace priority::inline io
