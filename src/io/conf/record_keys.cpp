// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>

#include "io/conf/values.h"
#include "priority/text.h"

namespace priority {
namespace {

// Those of Slurm 22.05 to 26.05 together.
constexpr std::string_view kNodeKeys =
    "NodeName BcastAddr Boards CoreSpecCount CoresPerSocket CPUs CPUSpecList CpuBind Feature "
    "Features Gres GresConf MemSpecLimit NodeAddr NodeHostname Parameters Port Procs RealMemory "
    "Reason RestrictedCoresPerGPU Sockets SocketsPerBoard State SuspendTime ThreadsPerCore TmpDisk "
    "Topology TRESWeights Weight";
constexpr std::string_view kPartitionKeys =
    "PartitionName AllocNodes AllowAccounts AllowGroups AllowQos Alternate CpuBind DefCPUPerGPU "
    "DefMemPerCPU DefMemPerGPU DefMemPerNode Default DefaultTime DenyAccounts DenyQos "
    "DisableRootJobs ExclusiveUser ExclusiveTopo Exclusive GraceTime Hidden LLN MaxCPUsPerNode "
    "MaxCPUsPerSocket MaxMemPerCPU MaxMemPerNode MaxTime MaxNodes MinNodes Nodes OverSubscribe "
    "OverTimeLimit PowerDownOnIdle PreemptMode Priority PriorityJobFactor PriorityTier QOS "
    "RootOnly ReqResv ResumeTimeout SelectTypeParameters Shared State SuspendTime SuspendTimeout "
    "Topology TRESBillingWeights";
constexpr std::string_view kNodeSetKeys = "NodeSet Feature Nodes";

const std::vector<std::string>* keys_of_record(std::string_view first_key) {
  const auto words = [](std::string_view text) {
    const auto views = split(text, ' ');
    return std::vector<std::string>(views.begin(), views.end());
  };
  static const std::array records{words(kNodeKeys), words(kPartitionKeys), words(kNodeSetKeys)};
  for (const auto& keys : records) {
    if (equals_ignoring_case(keys[0], first_key)) return &keys;
  }
  return nullptr;
}

}  // namespace

void check_record_keys(const ConfLine& line, SlurmConf& conf) {
  constexpr std::size_t kMostFindings = 100;
  const auto* keys = keys_of_record(line.pairs[0].key);
  for (std::size_t i = 1; keys != nullptr && i < line.pairs.size(); ++i) {
    const std::string& key = line.pairs[i].key;
    const auto same = [&](const std::string& known) { return equals_ignoring_case(known, key); };
    if (std::any_of(keys->begin(), keys->end(), same)) continue;
    if (conf.errors.size() + conf.warnings.size() >= kMostFindings) return;
    const std::string hint = suggestion(key, *keys);
    const ConfPair& before = line.pairs[i - 1];
    if (before.value.ends_with(',')) {
      conf.errors.push_back(
          {line.origin, before.key,
           "the space before " + quote(key) + " ends the value; remove it, or use double quotes"});
    } else if (!hint.empty()) {
      conf.errors.push_back({line.origin, keys->front(), "unknown key " + quote(key) + hint});
    } else {
      // It may be one of a later release.
      conf.warnings.push_back(
          {line.origin, keys->front(), "Slurm up to 26.05 refuses the key " + quote(key)});
    }
    return;
  }
}

}  // namespace priority
