// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <queue>
#include <unordered_map>
#include <utility>
#include <vector>

#include "replay/slurm/accruals.h"
#include "replay/slurm/chance.h"
#include "replay/slurm/limiter.h"
#include "replay/slurm/node_choice.h"
#include "replay/slurm/occupancy.h"

namespace priority::replay {

/// The running jobs of a replay: it starts, preempts and ends them for both schedulers.
class Controller {
 public:
  Controller(const Workload& workload, Priorities& priorities, Chance& chance);

  [[nodiscard]] const SlurmModel::Demand& demand_of(std::uint32_t job) const {
    return model_.demands[workload_.jobs[job].kind];
  }
  Occupancy& occupancy() { return occupancy_; }
  NodeChooser& chooser() { return chooser_; }
  Accruals& accruals() { return accruals_; }

  /// Whether enough nodes are free for a job of this kind, or would be if it preempted.
  bool has_room_for(std::uint32_t kind) {
    const SlurmModel::Demand& demand = model_.demands[kind];
    return model_.node_sets[demand.usable].shares(occupancy_.readiness(demand.need_by_force).now,
                                                  demand.nodes);
  }

  /// Whether its array's throttle, or a limit on the number of jobs, holds a job back.
  [[nodiscard]] bool at_job_limit(std::uint32_t job) const;
  /// Whether any other limit does.
  bool over_limit(std::uint32_t job, Time now);
  /// Whether a limit that eases with time alone has held a job back since the last call.
  bool take_time_may_help() { return std::exchange(time_may_help_, false); }

  enum class Launch : std::uint8_t { kStarted, kPreempting, kNoRoom };
  /// Starts a job on some of `scope`, which it changes, or else preempts jobs there if it can.
  Launch launch(std::uint32_t job, NodeSet& scope, Moment now);

  /// For a job that is running when the replay begins. False if there is no room for it.
  bool resume(std::uint32_t job, Time started, Moment now);

  [[nodiscard]] Moment next_end();
  /// Ends the job of next_end(). Returns it if it is requeued.
  std::optional<std::uint32_t> end_next();

  [[nodiscard]] std::uint64_t starts() const { return starts_; }
  Schedule& schedule() { return schedule_; }

 private:
  struct Running {
    std::vector<std::uint32_t> nodes;
    Time start = 0;
    Time preempted = 0;  // when it is, or was, killed; 0 if it runs its course
    Moment leaves = 0;
    bool doomed = false;
  };
  struct Array {
    std::uint32_t running = 0;
    Time freed = 0;  // when its throttle last let go
  };
  using End = std::pair<Moment, std::uint32_t>;

  bool place(std::uint32_t job, const NodeSet& scope, Time start, Moment now);
  void record_start(std::uint32_t job, Time start);
  void preempt(std::uint32_t job, Moment now);

  const Workload& workload_;
  const SlurmModel& model_;
  Priorities& priorities_;
  Chance& chance_;
  Occupancy occupancy_;
  NodeChooser chooser_;
  Limiter limiter_;
  Accruals accruals_;
  std::vector<Array> arrays_;
  std::unordered_map<std::uint32_t, Running> running_;
  // A preempted job has two entries, of which the one that differs from `leaves` is void.
  std::priority_queue<End, std::vector<End>, std::greater<>> ends_;
  Schedule schedule_;
  std::uint64_t starts_ = 0;
  bool time_may_help_ = false;
  NodeSet scratch_;
};

}  // namespace priority::replay
