// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/conf/slurm_conf.h"

namespace priority::inline analysis {

struct SettingChange {
  std::string setting;
  std::string from;
  std::string to;
};

/// The priority settings that differ, PriorityType first. Partitions are left out.
std::vector<SettingChange> changed_settings(const SlurmConf& from, const SlurmConf& to);

/// The same for what counts for priority in the partitions that both have.
std::vector<SettingChange> changed_partitions(const SlurmConf& from, const SlurmConf& to);

/// "PriorityWeightAge (100 in force, 500 here)", and so on.
std::string describe_changes(const std::vector<SettingChange>& changes, std::string_view where);

/// This host's slurm.conf, for a controller that tracks `tres`; nothing on a configless host.
/// Call it after read_live().
std::optional<SlurmConf> read_written_conf(const TresNames& tres);

/// `running`, with the plugin and the priority settings of this host's slurm.conf, if it has one.
SlurmConf with_written_policy(SlurmConf running);

/// What this host's files would change at the next reconfigure, in words; empty if nothing.
std::string describe_unapplied(const SlurmConf& running);

}  // namespace priority::inline analysis
