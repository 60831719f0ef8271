// SPDX-License-Identifier: GPL-2.0-or-later
#include "site/files/confs.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "io/conf/syntax.h"
#include "priority/text.h"

namespace priority::site {
namespace {

// A fragment's PartitionName=DEFAULT also sets the billing of the base file's partitions that have
// no weights of their own.
void inherit_default_billing(const SlurmConf& base, SlurmConf& conf) {
  const std::string& before = base.partition_defaults.billing_weights;
  for (std::size_t at = 0; !conf.whole && at < base.partitions.size(); ++at) {
    std::string& weights = conf.partitions[at].billing_weights;
    if (weights == before) weights = conf.partition_defaults.billing_weights;
  }
}

void lend_machine(const SlurmConf& first, SlurmConf& base) {
  base.nodes = first.nodes;
  base.partitions = first.partitions;
  base.future_nodes = first.future_nodes;
  base.select_parameters = first.select_parameters;
  base.tres = first.tres;
  base.tres_known = first.tres_known;
  for (const char* key :
       {"SelectType", "SchedulerType", "SchedulerParameters", "PreemptType", "PreemptMode",
        "PreemptParameters", "PreemptExemptTime", "JobRequeue", "TopologyPlugin",
        "AccountingStorageEnforce", "AuthInfo", "Epilog", "Licenses"}) {
    base.values.set(key, std::string(first.value(key)));
  }
}

bool defines_nodes(const SlurmConf& conf) {
  return conf.text &&
         std::any_of(conf.text->lines.begin(), conf.text->lines.end(), [](const ConfLine& line) {
           return equals_ignoring_case(line.pairs[0].key, "NodeName");
         });
}

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

std::string name_among(const std::vector<std::string>& paths, const std::vector<NamedConf>& named) {
  const std::string& path = paths[named.size()];
  const auto same = [&](const auto& other) { return last_part_of(other) == last_part_of(path); };
  std::string name =
      std::count_if(paths.begin(), paths.end(), same) > 1 ? path : last_part_of(path);
  if (std::any_of(named.begin(), named.end(),
                  [&](const auto& each) { return each.name == name; })) {
    name += fmt::format(" ({})", named.size() + 1);
  }
  return name;
}

bool schedule_alike(const SlurmConf& a, const SlurmConf& b) {
  const auto same = [&](const char* key) { return a.value(key) == b.value(key); };
  return a.settings == b.settings && a.cluster() == b.cluster() && same("SchedulerParameters") &&
         same("PreemptType");
}

// Marks the policy that the site ran under: the one that matches the cluster's slurm.conf. If none
// does, it is the first, unless --set changes that or it is a fragment on top of the cluster's
// nodes.
void mark_own(const SlurmConf& site, bool overridden, std::vector<NamedConf>& confs) {
  for (NamedConf& each : confs) {
    if (each.is_own = !site.nodes.empty() && schedule_alike(each.conf, site); each.is_own) return;
  }
  const SlurmConf& first = confs[0].conf;
  if (!site.nodes.empty() && !first.whole && first.nodes.size() == site.nodes.size()) return;
  confs[0].is_own = !overridden;
}

}  // namespace

std::vector<NamedConf> read_confs(const std::string& own, const std::vector<std::string>& paths,
                                  const std::vector<std::string>& overrides) {
  const SlurmConf site = read_slurm_conf(own);
  std::vector<NamedConf> confs;
  if (paths.empty()) {
    SlurmConf conf = overrides.empty() ? site : read_slurm_conf(own, overrides);
    const bool is_own = !conf.nodes.empty() && schedule_alike(conf, site);
    return {{own.empty() ? "defaults" : "slurm.conf", std::move(conf), folder_of(own),
             folder_of(own), is_own}};
  }
  SlurmConf base = site;
  std::string base_path = own;
  std::string machine_path = own;
  const std::vector<Finding> unread = std::exchange(base.errors, {});
  for (const std::string& path : paths) {
    SlurmConf conf = read_slurm_conf(path, overrides, base);
    // If the base is a fragment too, a file that defines nodes is read alone, as another site.
    if (!base.whole && !site.nodes.empty() && defines_nodes(conf) &&
        std::filesystem::is_regular_file(path)) {
      conf = read_slurm_conf(path, overrides);
    } else {
      inherit_default_billing(base, conf);
    }
    const bool has_machine = conf.whole || conf.nodes.size() > base.nodes.size() ||
                             conf.partitions.size() > base.partitions.size();
    const bool beside_base = !conf.whole && base.whole;
    confs.push_back({name_among(paths, confs), conf, folder_of(beside_base ? base_path : path),
                     folder_of(has_machine ? path : machine_path)});
    if (confs.size() > 1) continue;
    if (has_machine) machine_path = path;
    if (conf.whole) {
      base = std::move(conf);
      base.errors.clear();
      base_path = path;
      continue;
    }
    if (has_machine) lend_machine(conf, base);
    auto& warnings = confs[0].conf.warnings;
    warnings.insert(warnings.end(), unread.begin(), unread.end());
  }
  mark_own(site, !overrides.empty(), confs);
  return confs;
}

std::string last_part_of(const std::string& path) {
  return path == "-" ? "standard input" : path.substr(path.rfind('/') + 1);
}

}  // namespace priority::site
