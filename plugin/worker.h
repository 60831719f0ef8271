// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include "control/policy_keeper.h"
#include "control/policy_source.h"
#include "control/policy_tables.h"
#include "control/publisher.h"
#include "control/schedule.h"
#include "plugin/gate/gate.h"
#include "plugin/scoring/scoring.h"
#include "plugin/usage/accounting.h"

namespace priority::plugin {

ControllerRun this_run();

/// The plugin's one thread: it decides when to charge and recalculate, and does the file work.
class Worker {
 public:
  /// All of these must outlive it. The thread does not run until start().
  Worker(Configuration configuration, PolicySource policy_source, PolicyKeeper policies,
         StateStore& store, Accounting& accounting, Scoring& scoring, JobIndex& jobs, Gate& gate);
  ~Worker() { stop(); }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  /// Both may be repeated. Do not call stop() with a slurmctld lock held.
  void start();
  void stop();

  /// How the plugin is. Only once the thread has stopped.
  [[nodiscard]] const Pulse& pulse() const { return pulse_; }

  // Any thread may ask for these. They never wait.

  void recalculate_soon();
  void reconfigure();
  /// Charges the jobs whose ends are queued.
  void charge_soon();
  /// The job may be requeued; if so it is scored anew. `now`: do not wait for the next second.
  void check_for_requeue(std::uint32_t job_id, bool now);

 private:
  using Clock = std::chrono::steady_clock;

  struct Requests {
    bool recalculate = false;
    bool reconfigure = false;
    bool reread = false;  // the policy file, which init() has only just read
    std::vector<std::uint32_t> ended;
  };

  template <class Change>
  void request(Change change);
  void run();
  Clock::time_point attend(Requests& wanted);
  [[nodiscard]] bool cluster_changed();
  void poll_grants();
  void review();
  Context read_context(bool score);
  void set_gate(Accounting::Step& step);
  void save_status();
  void publish(const Context& context, AllBalances balances);
  void cycle(bool score);
  void watch();
  void save();
  void score_requeued();

  StateStore& store_;
  Accounting& accounting_;
  Scoring& scoring_;
  JobIndex& jobs_;
  Gate& gate_;

  // The thread's own.
  Configuration configuration_;
  PolicySource policy_source_;
  PolicyKeeper policies_;
  Publisher publisher_{environment()};
  PolicyTables tables_{environment()};
  std::shared_ptr<const NodeRanges> nodes_;  // these two as of the last recalculation,
  Day balances_of_ = 0;
  Time grants_polled_ = 0;
  LastRead balances_made_;
  bool lacks_companion_ = false;
  bool loaded_ = false;
  Schedule schedule_;
  std::shared_ptr<const Cluster> scored_cluster_;  // as the last recalculation had it
  std::shared_ptr<const Cluster> swept_cluster_;   // as the last cycle had it
  LastRead partitions_read_;                       // by that, or to compare with it
  LastRead jobs_swept_;
  std::vector<std::uint32_t> ended_;     // and may have been requeued
  std::vector<std::uint32_t> finished_;  // batch jobs that Slurm still knows
  Pulse pulse_;
  Complaint failure_;
  Complaint no_associations_;

  std::mutex mutex_;  // guards the rest
  std::condition_variable wake_;
  Requests requests_;
  bool woken_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace priority::plugin
