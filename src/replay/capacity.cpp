// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/capacity.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace priority::replay {
namespace {

// 2%, rounded up; but nothing where one more would be over 5%.
std::size_t few_more_than(std::size_t count) { return count < 20 ? 0 : (count + 49) / 50; }

// Each set of nodes that are in the same partitions gains copies of its last.
bool add_nodes(ReplaySetup& site) {
  std::vector<ConfNode>& nodes = site.conf.nodes;
  std::vector<std::vector<std::size_t>> partitions_of(nodes.size());
  for (std::size_t at = 0; at < site.conf.partitions.size(); ++at) {
    for (const std::size_t node : site.conf.partitions[at].nodes) partitions_of[node].push_back(at);
  }
  std::map<std::vector<std::size_t>, std::vector<std::size_t>> groups;
  for (std::size_t node = 0; node < nodes.size(); ++node)
    groups[partitions_of[node]].push_back(node);
  for (const auto& [partitions, group] : groups) {
    for (std::size_t left = few_more_than(group.size()); left > 0; --left) {
      for (const std::size_t at : partitions) {
        site.conf.partitions[at].nodes.push_back(nodes.size());
        if (!site.members.empty()) site.members[at].push_back(nodes.size());
      }
      nodes.push_back(nodes[group.back()]);
      if (!site.members.empty()) site.nodes.push_back(site.nodes[group.back()]);
    }
  }
  return nodes.size() > partitions_of.size();
}

bool enlarge(ReplaySetup& site) {
  if (!site.members.empty()) return add_nodes(site);
  Amount& all = site.nodes[0];
  const std::size_t parts =
      site.models_slurm ? site.conf.nodes.size() : static_cast<std::size_t>(all.cpus);
  const auto added = static_cast<double>(few_more_than(parts)) / static_cast<double>(parts);
  for (std::int64_t* each : {&all.cpus, &all.gpus, &all.memory}) {
    *each += std::llround(static_cast<double>(*each) * added);
  }
  return site.models_slurm ? add_nodes(site) : added > 0;
}

}  // namespace

void try_larger_machine(const ReplayInputs& inputs, std::span<ReplayOutcome> outcomes,
                        ReplayPlan plan) {
  plan.parts.clear();
  plan.keeps_history = plan.compares_with_record = false;
  // One at a time, since a workload is large.
  for (ReplayOutcome& outcome : outcomes) {
    const ComparedPolicy& compared = *std::ranges::find(
        inputs.policies, outcome.workload, [](const auto& each) { return &each.workload; });
    ReplaySetup site = compared.site;
    if (!enlarge(site)) return;
    auto workload = fit(inputs.trace, site);
    if (!workload) return;
    workload->counted_from = compared.workload.counted_from;
    workload->usage_held = compared.workload.usage_held;
    ReplayOutcome larger{outcome.name, &*workload, outcome.policy};
    run_outcomes({&larger, 1}, plan);
    outcome.on_larger = std::move(larger.metrics);
  }
}

}  // namespace priority::replay
