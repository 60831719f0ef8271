// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include <cstring>
#include <span>

#include "live/child.h"
#include "live/database.h"
#include "live/libslurm.h"
#include "priority/text.h"

namespace priority::inline live {

namespace {

// The default topology. libslurm cannot give it: to read a topology.yaml, it needs plugins that
// load only into Slurm's own programs.
Result<std::string> show_topology() {
  constexpr unsigned kPatience = 60;
  const auto outcome = run_in_child(
      [] {
        for (const char* name : {"SLURM_CLUSTERS", "SCONTROL_FEDERATION", "SCONTROL_JSON",
                                 "SCONTROL_YAML", "SLURM_JSON"}) {
          unsetenv(name);
        }
        execlp("scontrol", "scontrol", "show", "topology", nullptr);
        dprintf(STDERR_FILENO, "%s", std::strerror(errno));
        return 1;
      },
      kPatience);
  if (!outcome) return failure(outcome.error());
  if (outcome->status != 0)
    return failure("'scontrol show topology' failed: " + printable(trim(outcome->said)));
  std::string units;
  for (const std::string_view line : split(outcome->said, '\n')) {
    if (line.substr(0, line.find('=')).ends_with("Name")) units.append(line) += '\n';
  }
  return units;
}

}  // namespace

Result<ShownCluster> show_cluster() {
  ShownCluster shown;
  slurm_conf_t* conf = nullptr;
  if (slurm_load_ctl_conf(0, &conf) != SLURM_SUCCESS) return refused("its settings");
  const Reply<slurm_conf_t> conf_reply(conf, free_conf);
  shown.config = printed([&](std::FILE* out) { slurm_print_ctl_conf(out, conf); });

  node_info_msg_t* nodes = nullptr;
  if (slurm_load_node(0, &nodes, kShowFlags | SHOW_FUTURE) != SLURM_SUCCESS)
    return refused("its nodes");
  const Reply<node_info_msg_t> node_reply(nodes, slurm_free_node_info_msg);
  shown.nodes = printed([&](std::FILE* out) {
    for (node_info_t& node : std::span(nodes->node_array, nodes->record_count)) {
      if (node.name != nullptr) slurm_print_node_table(out, &node, 1);
    }
  });

  partition_info_msg_t* partitions = nullptr;
  if (slurm_load_partitions(0, &partitions, kShowFlags) != SLURM_SUCCESS)
    return refused("its partitions");
  const Reply<partition_info_msg_t> partition_reply(partitions, slurm_free_partition_info_msg);
  shown.partitions = printed([&](std::FILE* out) {
    for (partition_info_t& each :
         std::span(partitions->partition_array, partitions->record_count)) {
      slurm_print_partition_info(out, &each, 1);
    }
  });

  // From 25.05 there may be a topology.yaml, of which TopologyPlugin says nothing.
  if (SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(25, 5, 0) &&
      !mentions(text(conf->topology_plugin), "tree"))
    return shown;
  return show_topology().map([&](std::string topology) {
    shown.topology = std::move(topology);
    return shown;
  });
}

}  // namespace priority::inline live
