// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/conf/slurm_conf.h"

namespace priority {

/// `text` as /etc/slurm.conf, with a few files to include beside it.
inline SlurmConf conf_of(std::string_view text, const std::vector<std::string>& overrides = {},
                         SlurmConf base = {}) {
  const IncludeReader include = [](const std::string& path) -> Result<std::string> {
    const std::map<std::string, std::string> files{
        {"/etc/sub/lab.conf", "PriorityWeightAge=2\nInclude last.conf\n"},
        {"/etc/last.conf", "\nPriorityWeightQOS=3\n"},
        {"/etc/sub/old.conf", "Include near.conf\n"},
        {"/etc/sub/near.conf", "PriorityWeightQOS=4\n"},
        {"/etc/loop.conf", "Include loop.conf\n"}};
    return files.contains(path) ? Result<std::string>(files.at(path)) : failure(path + ": absent");
  };
  return parse_slurm_conf(text, "/etc/slurm.conf", include, overrides, std::move(base));
}

inline std::string texts_of(const std::vector<Finding>& findings) {
  std::string all;
  for (const Finding& finding : findings) all += finding.text() + "\n";
  return all;
}

}  // namespace priority
