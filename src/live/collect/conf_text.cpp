// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/collect/conf_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "priority/text.h"

namespace priority {
namespace {

constexpr auto kCollectedKeys = std::to_array<std::string_view>({"ClusterName",
                                                                 "AccountingStorageType",
                                                                 "AccountingStorageEnforce",
                                                                 "AccountingStorageTRES",
                                                                 "FairShareDampeningFactor",
                                                                 "SchedulerType",
                                                                 "SchedulerParameters",
                                                                 "SelectType",
                                                                 "SelectTypeParameters",
                                                                 "TopologyPlugin",
                                                                 "PreemptType",
                                                                 "PreemptMode",
                                                                 "PreemptExemptTime",
                                                                 "JobRequeue",
                                                                 "Epilog",
                                                                 "CompleteWait",
                                                                 "Licenses",
                                                                 "GresTypes",
                                                                 "SuspendProgram",
                                                                 "SuspendTime"});

constexpr auto kCollectedNodeKeys =
    std::to_array<std::string_view>({"Sockets", "CoresPerSocket", "ThreadsPerCore", "CoreSpecCount",
                                     "RealMemory", "MemSpecLimit", "Weight"});

constexpr auto kCollectedPartitionKeys = std::to_array<std::string_view>(
    {"Nodes", "Default", "QoS", "MaxTime", "PriorityJobFactor", "PriorityTier", "OverSubscribe",
     "ExclusiveUser", "LLN", "MaxCPUsPerNode", "GraceTime", "TRESBillingWeights"});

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
  for (const std::string_view line : split(config, '\n')) {
    const std::string_view key = trim(line.substr(0, line.find('=')));
    const bool wanted =
        key.starts_with("Priority") ||
        std::find(kCollectedKeys.begin(), kCollectedKeys.end(), key) != kCollectedKeys.end();
    std::string_view value = wanted ? shown_setting(config, key) : "";
    if (value.ends_with(" sec")) value.remove_suffix(4);
    const bool is_none = equals_ignoring_case(value, "none") && key != "PriorityUsageResetPeriod";
    if (!value.empty() && !is_none) text += conf_pair(key, value) + "\n";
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

std::string_view shown_setting(std::string_view config, std::string_view key) {
  for (const std::string_view line : split(config, '\n')) {
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos || trim(line.substr(0, equals)) != key) continue;
    const std::string_view value = trim(line.substr(equals + 1));
    return shows_nothing(value) ? "" : value;
  }
  return "";
}

std::string conf_from_scontrol(std::string_view config, std::string_view nodes,
                               std::string_view partitions) {
  std::string text = "# What was in force when spolicy collect ran. It is not for running Slurm.\n";
  text += settings_text(config);
  for (const std::string_view line : split(nodes, '\n')) {
    if (!line.starts_with("NodeName=")) continue;
    text += conf_pair("NodeName", shown_field(line, "NodeName"));
    append_field("CPUs", shown_field(line, "CPUTot"), text);
    for (const std::string_view key : kCollectedNodeKeys)
      append_field(key, shown_field(line, key), text);
    append_field("Gres", without_sockets(shown_field(line, "Gres")), text);
    append_field("Features", shown_field(line, "AvailableFeatures"), text);
    text += shown_field(line, "State").starts_with("FUTURE") ? " State=FUTURE\n" : "\n";
  }
  for (const std::string_view line : split(partitions, '\n')) {
    if (!line.starts_with("PartitionName=")) continue;
    text += conf_pair("PartitionName", shown_field(line, "PartitionName"));
    for (const std::string_view key : kCollectedPartitionKeys)
      append_field(key, shown_field(line, key), text);
    // scontrol shows the cluster's mode for a partition that has none of its own.
    const std::string_view mode = shown_field(line, "PreemptMode");
    if (mode != shown_setting(config, "PreemptMode")) append_field("PreemptMode", mode, text);
    text += "\n";
  }
  return text;
}

}  // namespace priority
