// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/slurm/node_ranges.h"

#include <algorithm>

#include "plugin/slurm/compat.h"
#include "plugin/slurm/locks.h"

namespace priority::plugin {
namespace {

NodeRange range_of(const part_record_t& partition, std::size_t tres_count) {
  NodeRange range;
  range.whole_nodes = partition.max_share == 0 || text(slurm_conf.select_type).ends_with("linear");
  range.read_select_parameters(slurm_conf.select_type_param, partition.cr_type);
  range.most_nodes = partition.max_nodes;
  for (SlurmList* defaults : {slurm_conf.job_defaults_list, partition.job_defaults_list}) {
    for_each<job_defaults_t>(defaults, [&](const job_defaults_t& each) {
      if (each.type == JOB_DEF_CPU_PER_GPU) range.cpus_per_gpu = static_cast<double>(each.value);
      if (each.type == JOB_DEF_MEM_PER_GPU)
        range.megabytes_per_gpu = static_cast<double>(each.value);
    });
  }
  bitstr_t* members = partition.node_bitmap;
  const int count = members != nullptr ? std::min<int>(bit_size(members), node_record_count) : 0;
  for (int at = 0; at < count; ++at) {
    const node_record_t* node = bit_test(members, at) != 0 ? node_record_table_ptr[at] : nullptr;
    if (node == nullptr || node->tres_cnt == nullptr ||
        xsize(node->tres_cnt) < tres_count * sizeof(*node->tres_cnt)) {
      continue;
    }
    range.add_node({node->tres_cnt, tres_count}, node->cores, node->tpc);
  }
  return range;
}

}  // namespace

std::shared_ptr<const NodeRanges> read_node_ranges(const Cluster& cluster) {
  auto ranges = std::make_shared<NodeRanges>();
  for (const Partition& each : cluster.partitions) {
    const ControllerLock lock({.conf = READ_LOCK, .node = READ_LOCK, .part = READ_LOCK});
    for_each<part_record_t>(part_list, [&](const part_record_t& record) {
      if (text(record.name) == each.name)
        (*ranges)[each.name] = range_of(record, cluster.tres.size());
    });
  }
  return ranges;
}

}  // namespace priority::plugin
