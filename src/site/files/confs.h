// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "io/conf/slurm_conf.h"

namespace priority::site {

/// One policy's settings, and where they came from.
struct NamedConf {
  std::string name;  ///< its file's, with the folder only where that tells two apart
  SlurmConf conf;
  /// Where a table's relative path starts: as in the plugin, beside the whole slurm.conf, if any.
  std::string table_folder;
  std::string machine_folder;  ///< of the file that has its nodes
  bool is_own = false;         ///< it is taken to be what the site ran under
};

/// The settings of each of `paths`, or with none those of `own`, the cluster's slurm.conf.
///
/// A fragment goes on top of the first file if that is whole, else of `own`. Fragments do not pass
/// their priority settings on to each other, but the first lends its machine and its scheduler.
std::vector<NamedConf> read_confs(const std::string& own, const std::vector<std::string>& paths,
                                  const std::vector<std::string>& overrides);

/// The file's name without its folder, or "standard input" for `-`.
std::string last_part_of(const std::string& path);

}  // namespace priority::site
