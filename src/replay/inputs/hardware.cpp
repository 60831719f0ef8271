// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/inputs/hardware.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "priority/text.h"

namespace priority::replay {
namespace {

void describe_hardware(const SlurmConf& conf, ReplaySetup& site) {
  // Slurm's default of 1 MB says that the node's memory was left out.
  const bool counts_memory =
      conf.counts_memory() &&
      std::all_of(conf.nodes.begin(), conf.nodes.end(), [](auto& node) { return node.memory > 1; });
  const auto bounded = [](std::uint64_t count) {
    return static_cast<std::int64_t>(
        std::min<std::uint64_t>(count, ReplayRequest::kLargestMachine));
  };
  for (const ConfNode& node : conf.nodes) {
    Amount& amount = site.nodes.emplace_back();
    amount.cpus = bounded(node.cpus);
    amount.memory = counts_memory ? bounded(node.memory) : 0;
    for (const auto& [name, count] : node.gres) {
      if (name == "gres/gpu") amount.gpus += bounded(count);
    }
  }
  for (const ConfPartition& partition : conf.partitions) site.members.push_back(partition.nodes);
  if (!site.members.empty()) return;
  Amount all;
  for (const Amount& node : site.nodes) all += node;
  site.nodes = {all};
}

// Where all partitions share one machine, slurm.conf need not list them.
void add_partitions_of(const Trace& trace, SlurmConf& conf) {
  const bool has_default = !conf.partitions.empty();
  std::set<std::string> known;
  for (const ConfPartition& partition : conf.partitions) known.insert(lower(partition.name));
  for (const std::string& name : trace.partitions) {
    if ((name.empty() && has_default) || known.contains(lower(name))) continue;
    ConfPartition& added = conf.partitions.emplace_back(conf.partition_defaults);
    added.name = name;
    added.is_default = false;
  }
}

}  // namespace

Result<void> describe_machine(const ReplayRequest& options, SlurmConf& conf, const Trace& trace,
                              ReplaySetup& site) {
  const bool has_nodes = options.cpus < 1 && !conf.nodes.empty();
  if (has_nodes) describe_hardware(conf, site);
  if (site.members.empty()) add_partitions_of(trace, conf);
  Cluster cluster = conf.cluster();
  cluster.qos = std::move(site.cluster.qos);
  site.cluster = std::move(cluster);
  for (std::size_t at = 0; at < conf.partitions.size(); ++at) {
    if (conf.partitions[at].is_default) site.default_partition = at;
  }
  if (has_nodes) return {};
  const std::int64_t cpus = options.cpus > 0 ? options.cpus : trace.cpus;
  if (cpus == 0) {
    return failure("how large is the machine? Give --cpus N, or a --conf that has its nodes");
  }
  site.nodes = {{cpus, std::max<std::int64_t>(options.gpus, 0),
                 static_cast<std::int64_t>(parse_memory_option(options.memory).value_or(0))}};
  site.cluster.nodes = static_cast<std::uint32_t>(std::max<std::int64_t>(options.nodes, 0));
  return {};
}

Result<void> divide_into_nodes(const ReplayRequest& options, const ReplaySetup& site,
                               SlurmConf& conf) {
  constexpr std::int64_t kMostNodes = 500'000;
  if (!site.members.empty()) return {};
  if (options.cpus > 0 || conf.nodes.empty()) {
    const Amount& all = site.nodes[0];
    const std::int64_t nodes = options.nodes;
    if (nodes < 1) {
      return failure(
          "--scheduler slurm needs nodes: give a --conf that has them, or --cpus with --nodes");
    }
    if (nodes > kMostNodes || all.cpus % nodes != 0 || all.gpus % nodes != 0) {
      return failure(fmt::format(
          "with --scheduler slurm, --nodes must be at most {} and divide --cpus and --gpus evenly",
          kMostNodes));
    }
    const auto each = [&](std::int64_t total) { return static_cast<std::uint64_t>(total / nodes); };
    conf.nodes.assign(static_cast<std::size_t>(nodes),
                      {"", each(all.cpus), each(all.memory), {{"gres/gpu", each(all.gpus)}}});
  }
  for (ConfPartition& partition : conf.partitions) {
    partition.nodes.resize(conf.nodes.size());
    std::iota(partition.nodes.begin(), partition.nodes.end(), 0);
  }
  return {};
}

}  // namespace priority::replay
