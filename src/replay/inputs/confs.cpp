// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/inputs/confs.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace priority {
namespace {

// A fragment's PartitionName=DEFAULT is meant to stand above the partitions that it goes on top of.
void inherit_default_billing(const SlurmConf& base, SlurmConf& conf) {
  const std::string& before = base.partition_defaults.billing_weights;
  for (std::size_t at = 0; !conf.whole && at < base.partitions.size(); ++at) {
    std::string& weights = conf.partitions[at].billing_weights;
    if (weights == before) weights = conf.partition_defaults.billing_weights;
  }
}

}  // namespace

std::vector<SlurmConf> read_confs(const std::vector<std::string>& paths,
                                  const std::vector<std::string>& overrides) {
  const std::string own = find_slurm_conf().value_or("");
  if (paths.empty()) return {read_slurm_conf(own, overrides)};
  SlurmConf base = read_slurm_conf(own);
  const std::vector<Finding> unread = std::exchange(base.errors, {});
  std::vector<SlurmConf> confs;
  for (const std::string& path : paths) {
    confs.push_back(read_slurm_conf(path, overrides, base));
    inherit_default_billing(base, confs.back());
    if (confs.size() > 1) continue;
    SlurmConf& first = confs[0];
    if (first.whole) {
      base = first;
      base.errors.clear();
      continue;
    }
    if (first.nodes.size() > base.nodes.size() ||
        first.partitions.size() > base.partitions.size()) {
      base.nodes = first.nodes;
      base.partitions = first.partitions;
      base.future_nodes = first.future_nodes;
      base.select_parameters = first.select_parameters;
      base.values.set("SelectType", std::string(first.value("SelectType")));
      base.tres = first.tres;
      base.tres_known = first.tres_known;
    }
    first.warnings.insert(first.warnings.end(), unread.begin(), unread.end());
  }
  return confs;
}

std::string table_folder(const std::vector<std::string>& paths, const std::vector<SlurmConf>& confs,
                         std::size_t at) {
  std::string path = find_slurm_conf().value_or("");
  if (!paths.empty() && (confs[at].whole || confs[0].whole)) {
    path = paths[confs[at].whole ? at : 0];
  } else if (!paths.empty() && !read_slurm_conf(path).whole) {
    path = paths[at];
  }
  return path.substr(0, path.rfind('/') + 1);
}

std::string last_part_of(const std::string& path) {
  return path == "-" ? "standard input" : path.substr(path.rfind('/') + 1);
}

std::vector<std::string> contender_names(const std::vector<std::string>& paths) {
  std::vector<std::string> names;
  for (const std::string& path : paths) {
    const auto same = [&](const auto& other) { return last_part_of(other) == last_part_of(path); };
    std::string name =
        std::count_if(paths.begin(), paths.end(), same) > 1 ? path : last_part_of(path);
    if (std::find(names.begin(), names.end(), name) != names.end()) {
      name += fmt::format(" ({})", names.size() + 1);
    }
    names.push_back(name);
  }
  if (paths.empty()) names.emplace_back(find_slurm_conf() ? "slurm.conf" : "defaults");
  return names;
}

}  // namespace priority
