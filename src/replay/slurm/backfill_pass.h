// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "replay/backlog.h"
#include "replay/slurm/planner.h"

namespace priority::replay {

/// slurmctld's backfill scheduler. Every job that it tests and cannot start gets a reservation, and
/// a later job starts only if it delays none of them.
///
/// Reservations do not outlast a pass, so they matter only to later jobs that could start now. They
/// are therefore put off until such a job comes up, and made only for as long as it still could.
class BackfillPass {
 public:
  BackfillPass(const Workload& workload, Backlog& backlog, Controller& controller);

  void run(Moment now);

 private:
  /// Counts the jobs of each user, partition or association that a pass has tested.
  struct Quota {
    std::int64_t most = 0;
    std::vector<std::uint32_t> owner_of;  // by kind
    std::vector<std::int64_t> used;       // by owner
  };
  struct Deferred {
    std::uint32_t kind = 0;
    std::uint32_t plan = 0;
  };

  template <class Owner>
  void add_quota(std::int64_t most, const Owner& owner);
  [[nodiscard]] bool has_quota(std::uint32_t kind) const;
  Backlog::Step visit(const Backlog::Waiting& waiting, std::uint32_t plan, Moment now);
  bool can_start(const SlurmModel::Demand& demand, Time plan);
  Backlog::Step defer(const Backlog::Waiting& waiting, std::uint32_t plan, Time now);

  const Workload& workload_;
  const SlurmModel& model_;
  Backlog& backlog_;
  Controller& controller_;
  Planner planner_;
  std::vector<Quota> quotas_;
  // Of one pass.
  std::vector<Deferred> deferred_;
  std::size_t planned_ = 0;                                         // of `deferred_`
  std::vector<std::int64_t> reserved_in_;                           // by partition
  std::unordered_map<std::uint32_t, std::int64_t> tasks_deferred_;  // by array
  std::int64_t tested_ = 0;
  std::int64_t started_ = 0;
  bool map_full_ = false;
  NodeSet scope_;
};

}  // namespace priority::replay
