// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "io/conf/slurm_conf.h"

namespace priority {

/// The settings of each of `paths`, or with none those of the cluster's own slurm.conf.
///
/// A fragment goes on top of the first file if that is whole, else of the cluster's slurm.conf.
/// Fragments do not pass their settings on to each other, but the first lends its machine.
std::vector<SlurmConf> read_confs(const std::vector<std::string>& paths,
                                  const std::vector<std::string>& overrides);

/// Where a table's relative path starts: as in the plugin, beside the whole slurm.conf, if any.
std::string table_folder(const std::vector<std::string>& paths, const std::vector<SlurmConf>& confs,
                         std::size_t at);

/// File names, with their folders only where those tell them apart.
std::vector<std::string> contender_names(const std::vector<std::string>& paths);

std::string last_part_of(const std::string& path);

}  // namespace priority
