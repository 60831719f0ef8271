// SPDX-License-Identifier: GPL-2.0-or-later
#include <span>

#include "live/database.h"
#include "live/libslurm.h"

namespace priority {

Result<ShownCluster> show_cluster() {
  using live::printed;
  ShownCluster shown;
  slurm_conf_t* conf = nullptr;
  if (slurm_load_ctl_conf(0, &conf) != SLURM_SUCCESS) return live::refused("its settings");
  const live::Reply<slurm_conf_t> conf_reply(conf, live::free_conf);
  shown.config = printed([&](std::FILE* out) { slurm_print_ctl_conf(out, conf); });

  node_info_msg_t* nodes = nullptr;
  if (slurm_load_node(0, &nodes, live::kShowFlags | SHOW_FUTURE) != SLURM_SUCCESS)
    return live::refused("its nodes");
  const live::Reply<node_info_msg_t> node_reply(nodes, slurm_free_node_info_msg);
  shown.nodes = printed([&](std::FILE* out) {
    for (node_info_t& node : std::span(nodes->node_array, nodes->record_count)) {
      if (node.name != nullptr) slurm_print_node_table(out, &node, 1);
    }
  });

  partition_info_msg_t* partitions = nullptr;
  if (slurm_load_partitions(0, &partitions, live::kShowFlags) != SLURM_SUCCESS)
    return live::refused("its partitions");
  const live::Reply<partition_info_msg_t> partition_reply(partitions,
                                                          slurm_free_partition_info_msg);
  shown.partitions = printed([&](std::FILE* out) {
    for (partition_info_t& each :
         std::span(partitions->partition_array, partitions->record_count)) {
      slurm_print_partition_info(out, &each, 1);
    }
  });

  // From 25.05 there may be a topology.yaml, of which TopologyPlugin says nothing.
  if (SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(25, 5, 0) &&
      !mentions(live::text(conf->topology_plugin), "tree"))
    return shown;
  topo_info_response_msg_t* topology = nullptr;
  if (live::load_topology(&topology) != SLURM_SUCCESS) return live::refused("its topology");
  const live::Reply<topo_info_response_msg_t> topology_reply(topology, slurm_free_topo_info_msg);
  shown.topology = printed([&](std::FILE* out) { live::print_topology(out, topology); });
  return shown;
}

}  // namespace priority
