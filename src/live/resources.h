// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "priority/cluster.h"

// What nodes have free, what jobs ask of them, and what a partition gives a job that does not say.
// Memory is in MB.
namespace priority::inline live {

/// By name, such as `gpu` or `gpu:a100`. A count of one type is also in that of the plain name.
/// Unlike a TRES, a GRES is here whether or not accounting tracks it.
using GresCounts = std::vector<std::pair<std::string, double>>;

/// Reads a node's `gpu:a100:2(IDX:0-1),mps:0`, a job's `gres/gpu:2` and sbatch's `gpu`. Nothing if
/// a count is not a number. It leaves out a GRES that jobs do not use up.
std::optional<GresCounts> parse_gres(std::string_view text);
double count_in(const GresCounts& counts, std::string_view name);
void add_to(GresCounts& counts, std::string_view name, double count);

struct NodeRoom {
  double cpus = 0;
  double memory = 0;
  GresCounts gres{};
};

struct LiveNode {
  NodeRoom all;
  NodeRoom free;
  bool responds = true;
  std::optional<std::uint32_t> owner{};  ///< the user to whom --exclusive=user gives it
};

struct MemoryAmount {
  double megabytes = 0;  ///< for a job, 0 is all of each node's
  bool per_cpu = false;  ///< otherwise for each node
};

/// How a waiting job may be laid out on nodes.
struct JobLayout {
  std::uint32_t tasks = 1;
  std::uint32_t cpus_per_task = 1;
  std::uint32_t tasks_per_node = 0;  ///< the most; 0 for any number
  std::uint32_t top_nodes = 0;       ///< the top of its --nodes; 0 if it gave none
  bool shuns_others = false;         ///< as under --exclusive=user
  MemoryAmount memory{};
  double cpus_per_gpu = 0;  ///< these two are 0 unless the job or its partition sets them
  double memory_per_gpu = 0;
  GresCounts gres_per_node{};
  GresCounts gres_per_task{};
  GresCounts gres_per_job{};
};

/// What a partition gives a job that does not say, and what it refuses. The cluster's settings
/// stand in for those that it lacks.
struct PartitionTerms {
  double default_time = 0;  ///< seconds; 0 if it has none
  MemoryAmount default_memory{};
  MemoryAmount most_memory{};  ///< 0 for no limit
  double cpus_per_gpu = 0;
  double memory_per_gpu = 0;
  double least_nodes = 0;
  double most_nodes = kInfinity;
  bool whole_nodes = false;
  bool takes_jobs = true;
  bool starts_jobs = true;
  /// Lists with commas. An empty one says nothing.
  std::string allow_groups{};
  std::string allow_accounts{};
  std::string deny_accounts{};
  std::string allow_qos{};
  std::string deny_qos{};
};

}  // namespace priority::inline live
