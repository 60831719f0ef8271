// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "replay/slurm/model.h"
#include "replay/slurm/node_order.h"
#include "replay/workload.h"

namespace priority::replay {

/// Which jobs hold what on each node, and until when by their time limits.
class Occupancy {
 public:
  struct Tenant {
    Time until = 0;
    std::uint32_t job = 0;
    std::uint32_t placement = 0;
    Room held;
  };

  /// When each node could meet one Need.
  struct Readiness {
    NodeSet now;
    std::vector<Time> at;  ///< by node: 0 for now, or the `until` of a tenant, or kEndOfTime
  };

  explicit Occupancy(const SlurmModel& model);

  /// The nodes must have the room.
  void take(std::uint32_t job, const SlurmModel::Demand& demand,
            std::span<const std::uint32_t> nodes, Time until);
  void release(std::uint32_t job, std::span<const std::uint32_t> nodes);

  [[nodiscard]] const Room& free(std::uint32_t node) const { return free_[node]; }
  /// The soonest to leave first.
  [[nodiscard]] std::span<const Tenant> tenants(std::uint32_t node) const { return tenants_[node]; }

  /// Of a node's tenants, side by side so that a sweep over many nodes stays in the cache.
  struct Ends {
    Time first = kEndOfTime;
    Time last = 0;
    std::int32_t free_cpus = 0;
    std::int32_t cpus = 0;  ///< once all have left
  };
  [[nodiscard]] const Ends& ends(std::uint32_t node) const { return ends_[node]; }

  /// What a job with this need would take of a node.
  [[nodiscard]] const Room& room_for(const SlurmModel::Need& need, std::uint32_t node) const {
    return need.whole ? model_.nodes[node].room : need.room;
  }
  [[nodiscard]] bool can_displace(const SlurmModel::Need& need, const Tenant& tenant) const {
    return need.preemptor != kNoIndex &&
           model_.standings[need.preemptor].preempts[tenant.placement];
  }

  /// The result lasts until the next call of any member that is not const.
  const Readiness& readiness(std::uint32_t need) {
    Cached& cached = cache_[need % cache_.size()];
    if (cached.need != need || cached.seen != changes_) refresh(cached, need);
    return cached.readiness;
  }

  /// By Readiness::at, and by Ends::first. They last as a readiness() does.
  const NodeOrder& by_readiness(std::uint32_t need);
  const NodeOrder& by_first_end();

 private:
  struct Cached {
    std::uint32_t need = kNoIndex;
    std::uint64_t seen = 0;  // of `changes_`
    Readiness readiness;
    NodeOrder order;
  };

  void refresh(Cached& cached, std::uint32_t need);
  [[nodiscard]] Time ready_at(const SlurmModel::Need& need, std::uint32_t node) const;
  void note_change(std::uint32_t node);

  const SlurmModel& model_;
  std::vector<Room> free_;
  std::vector<std::vector<Tenant>> tenants_;
  std::vector<Ends> ends_;
  NodeOrder by_first_end_;
  std::vector<Cached> cache_;
  std::vector<std::uint32_t> changed_;  // a ring of the latest nodes to change
  std::uint64_t changes_ = 0;
};

}  // namespace priority::replay
