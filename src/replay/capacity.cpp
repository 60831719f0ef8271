// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/capacity.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

namespace priority::replay {
namespace {

// 2%, rounded up; but nothing where one would be over 5%.
std::size_t few_of(std::size_t count) { return count < 20 ? 0 : (count + 49) / 50; }

// Each set of like nodes in the same partitions gains copies of its last, or its last ones leave
// their partitions.
bool resize_nodes(ReplaySetup& site, bool grows) {
  std::vector<ConfNode>& nodes = site.conf.nodes;
  std::vector<ConfPartition>& partitions = site.conf.partitions;
  std::vector<std::vector<std::size_t>> partitions_of(nodes.size());
  for (std::size_t at = 0; at < partitions.size(); ++at) {
    for (const std::size_t node : partitions[at].nodes) partitions_of[node].push_back(at);
  }
  const auto kind_of = [&](std::size_t at) {
    return std::tuple(partitions_of[at], nodes[at].cpus, nodes[at].gres, nodes[at].features);
  };
  std::map<decltype(kind_of(0)), std::vector<std::size_t>> groups;
  for (std::size_t node = 0; node < nodes.size(); ++node) groups[kind_of(node)].push_back(node);
  bool changed = false;
  for (const auto& [kind, group] : groups) {
    for (std::size_t left = few_of(group.size()); left > 0; --left) {
      for (const std::size_t at : std::get<0>(kind)) {
        changed = true;
        if (grows) partitions[at].nodes.push_back(nodes.size());
        if (!grows) std::erase(partitions[at].nodes, group[group.size() - left]);
      }
      if (!grows) continue;
      nodes.push_back(nodes[group.back()]);
      if (!site.members.empty()) site.nodes.push_back(site.nodes[group.back()]);
    }
  }
  for (std::size_t at = 0; at < site.members.size(); ++at) site.members[at] = partitions[at].nodes;
  return changed;
}

bool resize_machine(ReplaySetup& site, bool grows) {
  if (!site.members.empty()) return resize_nodes(site, grows);
  Amount& all = site.nodes[0];
  const std::size_t parts =
      site.models_slurm ? site.conf.nodes.size() : static_cast<std::size_t>(all.cpus);
  const auto part = static_cast<double>(few_of(parts)) / static_cast<double>(parts);
  for (std::int64_t* each : {&all.cpus, &all.gpus, &all.memory}) {
    *each += std::llround(static_cast<double>(*each) * (grows ? part : -part));
  }
  return site.models_slurm ? resize_nodes(site, grows) : part > 0;
}

}  // namespace

ReplayPlan plan_for_resized(ReplayPlan plan) {
  plan.runs = (plan.runs + 1) / 2;
  plan.parts.clear();
  plan.keeps_history = plan.compares_with_record = false;
  return plan;
}

void try_resized_machines(const ReplayInputs& inputs, std::span<ReplayOutcome> outcomes,
                          const ReplayPlan& plan) {
  // One at a time, since a workload is large.
  for (ReplayOutcome& outcome : outcomes) {
    const ComparedPolicy& compared = *std::ranges::find(
        inputs.policies, outcome.workload, [](const auto& each) { return &each.workload; });
    for (const bool grows : {true, false}) {
      ReplaySetup site = compared.site;
      if (!resize_machine(site, grows)) continue;
      auto workload = fit(inputs.trace, site);
      if (!workload || workload->jobs.size() < compared.workload.jobs.size()) continue;
      workload->counted_from = compared.workload.counted_from;
      workload->usage_held = compared.workload.usage_held;
      ReplayOutcome resized{outcome.name, &*workload, outcome.policy};
      run_outcomes({&resized, 1}, plan_for_resized(plan));
      outcome.resized[grows ? 0 : 1] = std::move(resized.metrics);
    }
  }
}

}  // namespace priority::replay
