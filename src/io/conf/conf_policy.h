// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "io/conf/slurm_conf.h"

// The policy file that goes with a slurm.conf, and the overrides that change it.
namespace priority::inline io {

/// As an override, `policy=FILE` names another file, and `policy.KEY=VALUE` changes one key.
inline constexpr std::string_view kPolicyOverride = "policy";
bool is_policy_override(std::string_view text);

/// Where the file is looked for, and what it is taken to hold if it is not there.
struct PolicyLookup {
  std::vector<std::string> folders;  ///< where a relative path may start, the likeliest first
  const Settings& earlier;           ///< those of the configuration underneath
  bool named_anew = false;           ///< PriorityParameters was set on top of them
};

/// Gives `conf` the text of its policy file, or the fault; then applies the policy's overrides.
void attach_policy_file(SlurmConf& conf, const PolicyLookup& lookup,
                        std::span<const std::string> overrides, const IncludeReader& read);

}  // namespace priority::inline io
