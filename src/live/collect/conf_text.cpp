// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/collect/conf_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/conf/keys.h"
#include "priority/text.h"

namespace priority::inline live {
namespace {

constexpr std::string_view kCollectedKeys =
    "AccountingStorageEnforce AccountingStorageTRES AccountingStorageType ClusterName CompleteWait "
    "Epilog FairShareDampeningFactor GresTypes JobRequeue Licenses PreemptExemptTime PreemptMode "
    "PreemptParameters PreemptType SchedulerParameters SchedulerType SelectType "
    "SelectTypeParameters "
    "SuspendProgram SuspendTime TopologyParam TopologyPlugin";
constexpr std::string_view kCollectedNodeKeys =
    "Sockets CoresPerSocket ThreadsPerCore CoreSpecCount RealMemory MemSpecLimit Weight";
constexpr std::string_view kCollectedPartitionKeys =
    "Default Exclusive ExclusiveTopo ExclusiveUser GraceTime LLN MaxCPUsPerNode MaxCPUsPerSocket "
    "MaxTime "
    "Nodes OverSubscribe PowerDownOnIdle PriorityJobFactor PriorityTier QoS SelectTypeParameters "
    "Topology TRESBillingWeights";
// Slurm shows these, but they are no settings.
constexpr std::string_view kShownPartitionFacts =
    "JobDefaults NodeIndices NodeSets PartitionName TotalCPUs TotalNodes TRES";

bool shows_nothing(std::string_view value) {
  return value.empty() || value == "(null)" || value == "N/A";
}

std::string conf_pair(std::string_view key, std::string_view value) {
  std::string text;
  for (const char c : value) text.append(c == '#' || c == '\\' ? "\\" : "") += c;
  const char* mark = value.find_first_of(" \t") == std::string_view::npos ? "" : "\"";
  return fmt::format("{}={}{}{}", key, mark, text, mark);
}

// In a line of `scontrol -o`.
std::string_view shown_field(std::string_view line, std::string_view key) {
  for (const std::string_view word : split(line, ' ')) {
    if (!word.starts_with(key) || !word.substr(key.size()).starts_with('=')) continue;
    const std::string_view value = word.substr(key.size() + 1);
    return shows_nothing(value) ? "" : value;
  }
  return "";
}

void append_field(std::string_view key, std::string_view value, std::string& text) {
  if (!value.empty()) text += " " + conf_pair(key, value);
}

// `gpu:4(S:0-1)` also says which sockets have them.
std::string without_sockets(std::string_view gres) {
  std::string text;
  bool inside = false;
  for (const char c : gres) {
    if (!inside && c != '(') text += c;
    inside = c == '(' || (inside && c != ')');
  }
  return text;
}

std::string settings_text(std::string_view config) {
  const std::string_view host = shown_setting(config, "SlurmctldHost[0]");
  std::string text =
      conf_pair("SlurmctldHost", host.empty() ? "unknown" : host.substr(0, host.find('('))) + "\n";
  // The settings of plugins follow after an empty line.
  for (const std::string_view line : split(config.substr(0, config.find("\n\n")), '\n')) {
    const std::string_view key = trim(line.substr(0, line.find('=')));
    std::string_view value = shown_setting(line, key);
    if (value.ends_with(" sec")) value.remove_suffix(4);
    const bool is_none = equals_ignoring_case(value, "none") && key != "PriorityUsageResetPeriod";
    if (value.empty() || is_none) continue;
    if (key.starts_with("Priority") || is_listed(kCollectedKeys, key)) {
      text += conf_pair(key, value) + "\n";
    } else if (key.find_first_of("_[") == key.npos && is_set(value) &&
               KeySet::of_settings().find(key) == nullptr) {
      text += conf_pair(key, "withheld") + "\n";  // the value may be a password
    }
  }
  // From Slurm 24.11 there may be several.
  if (const auto epilog = shown_setting(config, "Epilog[0]"); !epilog.empty())
    text += conf_pair("Epilog", epilog) + "\n";
  for (const std::string_view item : split(shown_setting(config, "AuthInfo"), ',')) {
    if (item.starts_with("cred_expire=")) text += conf_pair("AuthInfo", item) + "\n";
  }
  return text;
}

}  // namespace

std::string conf_from(const ShownCluster& shown) {
  const auto& [config, nodes, partitions, topology] = shown;
  std::string text = "# What was in force when spolicy collect ran. It is not for running Slurm.\n";
  text += settings_text(config);
  if (!topology.empty() && !mentions(shown_setting(config, "TopologyPlugin"), "tree")) {
    text += topology.starts_with("SwitchName=") ? "TopologyPlugin=topology/tree\n"
                                                : "TopologyPlugin=topology.yaml\n";
  }
  for (const std::string_view line : split(nodes, '\n')) {
    if (!line.starts_with("NodeName=")) continue;
    text += conf_pair("NodeName", shown_field(line, "NodeName"));
    append_field("CPUs", shown_field(line, "CPUTot"), text);
    for (const std::string_view key : split(kCollectedNodeKeys, ' '))
      append_field(key, shown_field(line, key), text);
    append_field("Gres", without_sockets(shown_field(line, "Gres")), text);
    append_field("Features", shown_field(line, "AvailableFeatures"), text);
    text += shown_field(line, "State").starts_with("FUTURE") ? " State=FUTURE\n" : "\n";
  }
  for (const std::string_view line : split(partitions, '\n')) {
    if (!line.starts_with("PartitionName=")) continue;
    text += conf_pair("PartitionName", shown_field(line, "PartitionName"));
    for (const std::string_view word : split(line, ' ')) {
      const std::string_view key = word.substr(0, word.find('='));
      const std::string_view value = shown_field(word, key);
      const bool unknown = KeySet::of_record("PartitionName")->find(key) == nullptr &&
                           !is_listed(kShownPartitionFacts, key) && is_set(value);
      if ((unknown || is_listed(kCollectedPartitionKeys, key)) && value != "NONE")
        append_field(key, value, text);
    }
    // scontrol shows the cluster's mode for a partition that has none of its own.
    const std::string_view mode = shown_field(line, "PreemptMode");
    if (mode != shown_setting(config, "PreemptMode")) append_field("PreemptMode", mode, text);
    text += "\n";
  }
  return text;
}

}  // namespace priority::inline live
