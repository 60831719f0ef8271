// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/state/state_file.h"
#include "priority/policy.h"

// Which policy runs when slurm.conf has a mistake. The plugin and spolicy both ask here.
namespace priority::inline control {

struct AcceptedPolicy {
  std::shared_ptr<const Policy> policy;  ///< never null
  std::vector<Problem> problems;         ///< what is wrong with the settings as given
  bool defaulted = false;                ///< an accepted value was no good either
  std::string rejection;                 ///< the problems, and what stays in force, for the log
  bool kept_policy_text = false;  ///< the file is bad, and its last accepted text is in force

  /// A controller refuses a cold start on a mistake, unless that is in the policy file and the
  /// file's last accepted text serves.
  [[nodiscard]] bool may_start_cold() const {
    return problems.size() == (kept_policy_text ? 1 : 0);
  }
};

/// Compiles `given`. A setting that is wrong keeps its value in `accepted`, or if that has gone bad
/// too takes the default.
AcceptedPolicy accept_policy(Settings given, const TresNames& tres, const Settings& accepted);

/// The last accepted values that a state file holds, and how they get there.
Settings accepted_settings(const StateHeader& saved);
void note_accepted(const Settings& settings, StateHeader& header);

/// "Setting: message. Setting: message"
std::string join_problems(const std::vector<Problem>& problems);

}  // namespace priority::inline control
