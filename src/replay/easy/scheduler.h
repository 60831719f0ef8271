// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>
#include <vector>

#include "replay/backlog.h"
#include "replay/easy/timeline.h"

namespace priority::replay {

/// EASY backfill. Jobs start in order of partition tier, priority, submit time and id. The first
/// that cannot start in each pool gets a reservation; a later job may start if it delays none.
class EasyScheduler {
 public:
  EasyScheduler(const Workload& workload, Backlog& backlog);

  void enqueue(std::uint32_t job, Time now);
  void finish(std::uint32_t job, Time started);
  void recalculate(Time now);

  /// Starts what can start. The result lasts until the next call.
  std::span<const std::uint32_t> start_jobs(Time now);

  /// After start_jobs(): false if no order of the queue would start a job.
  [[nodiscard]] bool order_matters() const;

 private:
  /// Pools that share nodes.
  struct Island {
    std::uint32_t pool = 0;  // the one of all its nodes
    std::vector<std::uint32_t> pools;
    bool changed = false;
    bool some_job_fits = false;
  };
  struct Size {
    Amount need;
    std::uint32_t pool = 0;
    std::uint32_t island = 0;
  };
  struct Reservation {
    std::uint32_t pool = 0;
    Time time = 0;
    Amount spare;  // free at that time, beside the job that it is for
  };

  void pass(std::uint32_t island, Time now);
  [[nodiscard]] std::uint32_t longest_to_start(const Size& size, Time now) const;
  void start(const Size& size, Time until);
  void reserve(const Size& size, Time until);
  std::vector<std::uint32_t> order_on(std::uint32_t island);

  const Workload& workload_;
  Backlog& backlog_;
  std::vector<Timeline> timelines_;  // by pool
  std::vector<Size> sizes_;          // by kind
  std::vector<Island> islands_;
  // Of one pass.
  std::vector<Reservation> reservations_;
  std::vector<char> has_reservation_;  // by pool
  std::vector<std::uint32_t> started_;
};

}  // namespace priority::replay
