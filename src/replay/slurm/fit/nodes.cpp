// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/fit/nodes.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <unordered_map>

namespace priority::replay {
namespace {

bool is_gpu_type(std::string_view name) { return name.starts_with("gres/gpu:"); }

void add_node(const ConfNode& node, std::size_t total, NodeFacts& facts, SlurmModel& model) {
  const auto at = static_cast<std::uint32_t>(model.nodes.size());
  SlurmModel::Node& added = model.nodes.emplace_back();
  added.weight = node.weight;
  added.room.parts[Room::kCpus] = as_room(node.cpus);
  facts.most_threads = std::max(facts.most_threads, node.threads);
  for (const std::string& feature : node.features) {
    facts.features.try_emplace(feature, total).first->second.set(at);
  }
  std::uint64_t gpus = 0;
  for (const auto& [name, count] : node.gres) gpus += name == "gres/gpu" ? count : 0;
  added.room.parts[Room::kGpus] = as_room(gpus);
  for (const auto& [name, count] : node.gres) {
    if (name == "gres/gpu") continue;
    NodeFacts::Gres& gres = facts.gres[name];
    gres.counts.resize(total);
    gres.counts[at] = as_room(static_cast<std::uint64_t>(gres.counts[at]) + count);
    gres.needs_part = gres.needs_part || !is_gpu_type(name) || count < gpus;
  }
}

// Nodes that no switch lists share one more leaf.
void add_leaves(const site::Site& site, const std::vector<std::uint32_t>& position,
                SlurmModel& model) {
  if (site.leaves.empty() || !mentions(site.conf.value("TopologyPlugin"), "tree")) return;
  model.leaves_by_cpus = mentions(site.conf.value("SelectType"), "cons_res");
  std::unordered_map<std::string_view, std::uint32_t> leaf_of;
  for (const auto& names : site.leaves) {
    for (const std::string& name : names) leaf_of.emplace(name, model.leaves);
    ++model.leaves;
  }
  for (std::size_t at = 0; at < position.size(); ++at) {
    const auto found = leaf_of.find(site.conf.nodes[at].name);
    model.nodes[position[at]].leaf = found == leaf_of.end() ? model.leaves : found->second;
  }
  ++model.leaves;
}

}  // namespace

std::int32_t as_room(std::uint64_t count) {
  return static_cast<std::int32_t>(std::min<std::uint64_t>(count, 1U << 30U));
}

NodeFacts fit_nodes(const site::Site& site, bool counts_memory, const TresNames& wanted,
                    SlurmModel& model) {
  const SlurmConf& conf = site.conf;
  const std::size_t total = conf.nodes.size();
  std::vector<std::uint32_t> order(total);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::uint32_t a, std::uint32_t b) {
    return strverscmp(conf.nodes[a].name.c_str(), conf.nodes[b].name.c_str()) < 0;
  });
  NodeFacts facts;
  std::vector<std::uint32_t> position(total);
  for (std::uint32_t at = 0; at < total; ++at) {
    const ConfNode& node = conf.nodes[order[at]];
    position[order[at]] = at;
    add_node(node, total, facts, model);
    if (counts_memory) model.nodes[at].room.parts[Room::kMegabytes] = as_room(node.memory);
  }
  std::size_t part = Room::kFirstGres;
  for (auto& [name, gres] : facts.gres) {
    if (!gres.needs_part || part == Room::kParts || !find_tres(wanted, name)) continue;
    gres.part = part++;
    for (std::size_t at = 0; at < total; ++at)
      model.nodes[at].room.parts[gres.part] = gres.counts[at];
  }
  add_leaves(site, position, model);
  for (const ConfPartition& partition : conf.partitions) {
    SlurmModel::Partition& added = model.partitions.emplace_back();
    added.nodes = NodeSet(total);
    for (const std::size_t node : partition.nodes) added.nodes.set(position[node]);
    added.least_loaded =
        mentions(conf.select_parameters, "cr_lln") || mentions(partition.value("LLN"), "y");
  }
  return facts;
}

}  // namespace priority::replay
