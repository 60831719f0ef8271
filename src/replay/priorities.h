// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "replay/meter.h"
#include "replay/replay.h"

namespace priority::replay {

/// All that a replay, of either model, says to the core: it charges running jobs to the ledger and
/// scores waiting ones. Jobs are positions in the workload, and time never goes back.
class Priorities {
 public:
  /// Its arguments must outlive it. Nothing can be scored before the first recalculate().
  Priorities(const Workload& workload, std::shared_ptr<const Policy> policy,
             const Observer& observe, Time begin);

  [[nodiscard]] const Policy& policy() const { return *context_.policy; }
  /// When the last recalculation was.
  [[nodiscard]] Time time() const { return time_; }
  [[nodiscard]] const Gaps& gaps() const { return gaps_; }

  /// Whether, of two jobs of one Entry::kind, the one that has waited longer never has the lower
  /// priority after a recalculation, and neither's depends on when it is asked for.
  [[nodiscard]] bool keeps_order_within_kinds() const { return keeps_order_; }

  void start(std::uint32_t job, Time now);
  void finish(std::uint32_t job, Time now) { charge({job, now, 0, false}); }

  /// When a job began to earn age; 0 if it has not.
  [[nodiscard]] Time accrual(std::uint32_t job) const { return view(job, kEndOfTime).accrue; }
  void set_accrual(std::uint32_t job, Time accrue) { renewed(job).accrue = accrue; }
  /// The job waits anew after a preemption, for the `restarts`th time.
  void requeue(std::uint32_t job, Time submit, Time eligible, std::uint32_t restarts);

  /// The priority of a job that has just become eligible.
  std::uint32_t admit(std::uint32_t job, Time now);

  /// `waiting` is read only if the policy reads the queue.
  void recalculate(Time now, std::span<const std::uint32_t> waiting);
  /// What the last recalculation gives a job that had the priority `old`.
  [[nodiscard]] std::uint32_t rescore(std::uint32_t job, std::uint32_t old) {
    return rescore(snapshot_for(job), time_, job, old);
  }

  /// Turns `priorities` into what a recalculation at `time` would give `waiting`, were no job to
  /// start or end before then.
  void foresee(Time time, std::span<const std::uint32_t> waiting,
               std::span<std::uint32_t> priorities);

 private:
  /// What differs from the job's Entry.
  struct Renewed {
    Time submit = 0;
    Time accrue = 0;
    std::uint32_t restarts = 0;
  };

  /// A job's start or end.
  struct Event {
    std::uint32_t job = 0;
    Time time = 0;
    std::uint32_t restarts = 0;
    bool starts = false;
  };

  void charge(const Event& event);
  void charge_held();
  void make_snapshot(std::span<const std::uint32_t> waiting = {});
  [[nodiscard]] std::uint32_t top_account_of(std::uint32_t job) const;
  Snapshot& snapshot_for(std::uint32_t job);
  Renewed& renewed(std::uint32_t job);
  [[nodiscard]] Job view(std::uint32_t at, Time now) const;
  [[nodiscard]] std::unique_ptr<Snapshot> snapshot_at(Time now, const Usage& usage,
                                                      std::span<const std::uint32_t> waiting) const;
  [[nodiscard]] std::uint32_t rescore(const Snapshot& snapshot, Time now, std::uint32_t at,
                                      std::uint32_t old) const;

  const Workload& workload_;
  Context context_;
  Flags flags_;
  bool keeps_order_;
  const Observer& observe_;
  bool formulas_are_steady_;  // no formula reads anything that changes
  bool any_snapshot_serves_;  // and fair share does not count, so all give the same scores
  Time observe_from_ = kEndOfTime;
  Time time_ = 0;
  Meter meter_;
  std::unique_ptr<Snapshot> snapshot_;
  bool put_off_ = false;       // the snapshot is from before `time_`, until a job needs a new one
  std::vector<Event> held_;    // meanwhile, since the meter must stay at `time_`
  std::vector<bool> has_run_;  // by position, of the associations just below the root
  std::unordered_map<std::uint32_t, Renewed> renewed_;
  Gaps gaps_{};
};

}  // namespace priority::replay
