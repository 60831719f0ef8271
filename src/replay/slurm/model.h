// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "priority/id_index.h"
#include "site/node_set.h"
#include "site/scheduler_settings.h"

namespace priority::replay {

using site::NodeSet;
using site::SchedulerSettings;

/// What a node has, or what a job takes of one: CPUs, memory, GPUs, and a few further GRES.
struct Room {
  enum Part : std::uint8_t { kCpus, kMegabytes, kGpus, kFirstGres };
  static constexpr std::size_t kParts = 8;

  std::array<std::int32_t, kParts> parts{};

  [[nodiscard]] std::int32_t cpus() const { return parts[kCpus]; }
  [[nodiscard]] bool holds(const Room& need) const {
    std::int32_t signs = 0;
    for (std::size_t i = 0; i < kParts; ++i) signs |= parts[i] - need.parts[i];
    return signs >= 0;
  }
  Room& operator+=(const Room& other) {
    for (std::size_t i = 0; i < kParts; ++i) parts[i] += other.parts[i];
    return *this;
  }
  Room& operator-=(const Room& other) {
    for (std::size_t i = 0; i < kParts; ++i) parts[i] -= other.parts[i];
    return *this;
  }
};

/// A site and a workload as slurmctld's schedulers see them. It does not change during a replay.
struct SlurmModel {
  struct Node {
    Room room;
    std::uint32_t weight = 1;
    std::uint32_t leaf = 0;  ///< its switch
  };

  struct Partition {
    NodeSet nodes;
    bool least_loaded = false;
  };

  /// What follows from a job's partition and QOS.
  struct Standing {
    enum class Fate : std::uint8_t { kSafe, kCancelled, kRequeued };

    std::uint32_t rank = 0;  ///< in the queue: by whom it can preempt, then by PriorityTier
    Fate fate = Fate::kSafe;
    std::uint32_t worth = 0;  ///< the lowest are preempted first
    Time grace = 0;
    bool reserves = true;
    std::vector<bool> preempts;  ///< by placement; empty if it preempts none
  };

  /// What a job asks of each of its nodes.
  struct Need {
    Room room;
    bool whole = false;
    std::uint32_t preemptor = kNoIndex;  ///< a placement: the jobs that it preempts do not count
  };

  /// An AppliedLimit and a LimitCharge, packed for the scheduler's inner loop.
  struct Charge {
    enum class Kind : std::uint8_t { kJobs, kAccruing, kAmount, kNodes, kRunMinutes };
    std::uint32_t total = 0;  ///< numbers the limit's counter
    Kind kind = Kind::kJobs;
    bool enforced = true;  ///< if not, the job counts in the total but is not stopped by it
    double cap = 0;
    double asked = 1;
    double held = 1;
  };

  /// A kind of job.
  struct Demand {
    std::uint32_t partition = 0;
    std::uint32_t placement = 0;
    std::uint32_t nodes = 1;
    std::uint32_t short_nodes = 0;    ///< how many of them get one CPU less, as its CPUs divide
    std::uint32_t usable = 0;         ///< in `node_sets`: those that could ever serve it
    std::uint32_t need = 0;           ///< in `needs`
    std::uint32_t need_by_force = 0;  ///< the same, with preemption
    std::vector<Charge> charges;
  };

  SchedulerSettings settings;
  std::vector<Node> nodes;      ///< in Slurm's order, by name
  std::uint32_t leaves = 0;     ///< 0 without topology/tree
  bool leaves_by_cpus = false;  ///< select/cons_res goes by free CPUs where cons_tres counts nodes
  std::vector<Partition> partitions;
  std::vector<Standing> standings;  ///< by placement
  std::vector<NodeSet> node_sets;
  std::vector<Need> needs;
  std::uint32_t totals = 0;     ///< how many counters the limits need
  std::vector<Demand> demands;  ///< by kind
  Time clearing = 1;            ///< how long a preempted job takes to leave its nodes
};

}  // namespace priority::replay
