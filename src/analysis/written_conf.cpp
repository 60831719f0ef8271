// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/written_conf.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "io/format.h"
#include "priority/policy_file.h"

namespace priority::inline analysis {
namespace {

// Key by key, where both files are known.
void add_policy_changes(const Settings& from, const Settings& to,
                        std::vector<SettingChange>& changes) {
  if (!from.policy_text || !to.policy_text || from.policy_text == to.policy_text) return;
  auto old = policy_keys_in(*from.policy_text);
  auto fresh = policy_keys_in(*to.policy_text);
  if (!old || !fresh) return changes.push_back({"the policy file", "one text", "another"});
  for (const auto& [key, value] : *fresh) old->try_emplace(key);
  for (const auto& [key, value] : *old) {
    if (value != (*fresh)[key]) changes.push_back({"policy." + key, value, (*fresh)[key]});
  }
}

}  // namespace

std::vector<SettingChange> changed_settings(const SlurmConf& from, const SlurmConf& to) {
  std::vector<SettingChange> changes;
  if (from.priority_type != to.priority_type) {
    changes.push_back({"PriorityType", from.priority_type, to.priority_type});
  }
  const auto old = describe_settings(from.settings);
  const auto fresh = describe_settings(to.settings);
  for (std::size_t i = 0; i < old.size(); ++i) {
    if (old[i].second != fresh[i].second) {
      changes.push_back({old[i].first, old[i].second, fresh[i].second});
    }
  }
  add_policy_changes(from.settings, to.settings, changes);
  return changes;
}

std::vector<SettingChange> changed_partitions(const SlurmConf& from, const SlurmConf& to) {
  std::vector<SettingChange> changes;
  for (const ConfPartition& now : to.partitions) {
    const auto was = std::find_if(from.partitions.begin(), from.partitions.end(),
                                  [&](const ConfPartition& each) { return each.name == now.name; });
    if (was == from.partitions.end()) continue;
    const auto compare = [&](const char* key, const std::string& old, const std::string& fresh) {
      if (old != fresh) changes.push_back({"PartitionName=" + now.name + " " + key, old, fresh});
    };
    compare("PriorityJobFactor", std::to_string(was->job_factor), std::to_string(now.job_factor));
    compare("PriorityTier", std::to_string(was->tier), std::to_string(now.tier));
    compare("MaxTime", format_span(was->max_time), format_span(now.max_time));
    if (parse_tres_weights(was->billing_weights, from.tres) !=
        parse_tres_weights(now.billing_weights, from.tres)) {
      compare("TRESBillingWeights", was->billing_weights, now.billing_weights);
    }
  }
  return changes;
}

std::string describe_changes(const std::vector<SettingChange>& changes, std::string_view where) {
  const auto shown = [](const std::string& value) { return value.empty() ? "none" : value; };
  std::vector<std::string> parts;
  parts.reserve(changes.size());
  for (const SettingChange& change : changes) {
    parts.push_back(fmt::format("{} ({} in force, {} {})", change.setting, shown(change.from),
                                shown(change.to), where));
  }
  return join(parts);
}

std::optional<SlurmConf> read_written_conf(const TresNames& tres) {
  // libslurm sets this to the file that it has read.
  const char* path = std::getenv("SLURM_CONF");
  if (path == nullptr) return std::nullopt;
  SlurmConf base;
  base.tres = tres;
  base.tres_known = true;
  return read_slurm_conf(path, {}, base);
}

SlurmConf with_written_policy(SlurmConf running) {
  const auto written = read_written_conf(running.tres);
  if (!written || !written->whole) return running;
  Settings settings = written->settings;
  // A login node may have no copy of the policy file.
  if (!settings.policy_text && settings.parameters == running.settings.parameters) {
    settings.policy_text = running.settings.policy_text;
    settings.policy_fault = running.settings.policy_fault;
  }
  running.settings = std::move(settings);
  running.origins = written->origins;
  if (!written->priority_type.empty()) running.priority_type = written->priority_type;
  return running;
}

std::string describe_unapplied(const SlurmConf& running) {
  std::vector<SettingChange> changes = changed_settings(running, with_written_policy(running));
  if (const auto written = read_written_conf(running.tres)) {
    for (SettingChange& change : changed_partitions(running, *written)) {
      if (change.setting.ends_with("TRESBillingWeights")) changes.push_back(std::move(change));
    }
  }
  return describe_changes(changes, "written");
}

}  // namespace priority::inline analysis
