// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "priority/cluster.h"

// A job may be given more than it asks for. This works out the most.
namespace priority {

/// What a job's request says beyond its least counts of TRES.
struct Growth {
  enum class Memory : std::uint8_t { kAsAsked, kPerCpu, kPerNode, kPerGpu, kWholeNode };

  std::uint64_t megabytes = 0;      ///< for each of `memory`
  std::uint32_t most_nodes = 0;     ///< 0 if it names no number of nodes
  std::uint32_t cpus_per_node = 1;  ///< the least that it needs on each
  std::uint32_t cpus_per_gpu = 0;
  Memory memory = Memory::kAsAsked;
  bool tasks_given = false;  ///< otherwise it has a task on each node
  bool cpus_given = false;   ///< so DefCpuPerGPU does not apply
  bool memory_given = false;
  bool whole_nodes = false;
  bool one_thread_per_core = false;
  bool gres_per_node = false;
  bool has_time_min = false;  ///< so its time limit may be cut to a partition's

  /// From Slurm's fields `pn_min_memory`, `mem_per_tres` and `cpus_per_tres`.
  void read(std::uint64_t least_memory, std::string_view memory_per_tres,
            std::string_view cpus_per_tres);
};

/// The nodes of a partition, and how it hands them out.
struct NodeRange {
  /// The least and the most of each TRES on one node.
  std::vector<double> smallest;
  std::vector<double> largest;
  std::uint32_t nodes = 0;     ///< the most that a job can have
  std::uint32_t cpu_step = 1;  ///< the CPUs of a core or a socket, if jobs get those whole
  std::uint32_t threads = 1;   ///< the CPUs of a core
  bool whole_nodes = false;
  bool one_thread_per_core = false;
  double cpus_per_gpu = 0;  ///< DefCpuPerGPU and DefMemPerGPU
  double megabytes_per_gpu = 0;

  bool whole_cores = false;
  bool whole_sockets = false;
  std::uint32_t most_nodes = 0xffffffff;  ///< MaxNodes

  /// From the bits in which Slurm keeps the cluster's and the partition's SelectTypeParameters.
  void read_select_parameters(unsigned of_cluster, unsigned of_partition);
  /// Call it once the settings are in.
  void add_node(std::span<const std::uint64_t> tres, std::uint32_t cores_per_socket,
                std::uint32_t cpus_per_core);
};
/// By partition.
using NodeRanges = std::map<std::string, NodeRange, std::less<>>;

/// The most of each TRES that a job which asks for `asked` can be given there. Whole nodes bring
/// all their GRES: as many as the largest has, or with `fewest_gres` the smallest.
std::vector<std::uint64_t> most_allocated(std::span<const std::uint64_t> asked,
                                          const Growth& growth, const NodeRange& range,
                                          const TresNames& tres, bool fewest_gres = false);

}  // namespace priority
