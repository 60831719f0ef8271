// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "control/run_minutes.h"
#include "control/unix_users.h"
#include "control/usage/bookkeeper.h"
#include "control/usage/request_handler.h"
#include "plugin/jobs/job_index.h"
#include "plugin/log.h"
#include "plugin/slurm/configuration.h"
#include "plugin/usage/associations.h"
#include "priority/snapshot.h"

namespace priority::plugin {

/// Shows the Bookkeeper what Slurm's jobs do, and keeps Slurm's usage counters in line with it.
///
/// The books belong to the worker while it has taken them, and to whoever holds the mutex
/// otherwise. So a job's end never waits for the worker: it is charged at once, or queued until
/// they are free. Only end_job() and restart_run_minutes() may be called from other threads.
class Accounting {
 public:
  explicit Accounting(StateStore& store) : store_(store) {}

  /// Reads what the last controller left.
  void load(const Configuration& configuration);

  struct Step {
    std::shared_ptr<Snapshot> snapshot;  ///< with an empty queue
    std::shared_ptr<const UserNames> names;
    std::vector<std::uint32_t> ended;
    bool incomplete = false;  ///< something changed meanwhile, so another step is due
    JobIndex::Commitments commitments{};
    AllBalances balances{};
    bool lost_usage = false;  ///< so the balances are too high
  };

  struct Purpose {
    bool scores = false;  ///< the jobs get priorities from it, so sshare is to show its shares
    bool resets = false;  ///< it clears all usage
  };
  /// Decays, charges every job, works out the shares, and stores usage in Slurm's records.
  /// `context` needs no tree.
  Step step(const Configuration& configuration, Context context, JobIndex& jobs, Slices& slices,
            Purpose purpose);

  /// A save is these two in turn: the receipts and the state, and then the heartbeat and any
  /// answer. They hold no lock of Slurm's while they write.
  void commit();
  void beat(const Pulse& pulse);

  /// The state as of the last step(), for `publish_dir`.
  std::string published(const CopyHeader& copy_header);

  /// Notes the jobs that started, changed or ended, for when Slurm does not tell us.
  /// Returns the ones that were or may yet be requeued.
  std::vector<std::uint32_t> watch(const Configuration& configuration, JobIndex& jobs,
                                   Slices& slices);

  /// Whether `spolicy usage` has left a request for the next step(). Takes no lock.
  bool has_request(const ControllerRun& run) { return requests_.poll(store_.folder(), run); }

  /// Looks whether an admin has changed Slurm's counters, and returns whether no step() is needed.
  bool keeps_up();
  /// Whether one is, as far as is known without looking.
  [[nodiscard]] bool behind();
  [[nodiscard]] bool unsaved();
  [[nodiscard]] bool has_runs();
  [[nodiscard]] bool clock_jumped() const { return keeper_.clock_jumped(); }

  /// For `spolicy status`, as of the last step().
  [[nodiscard]] const std::vector<std::string>& problems() const { return problems_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  /// Needs the job write lock. Returns whether the job was charged at once.
  bool end_job(job_record_t& job);

  void restart_run_minutes() { run_minutes_.restart(); }

  /// The last save, after the worker has stopped. Takes no lock.
  void close(const Pulse& pulse);

 private:
  void take_books();
  void release_books();
  std::vector<Sighting> with_queued(std::vector<Sighting> swept, IdIndex& queued_ids);
  bool post(const Sighting& sighting, Time now);
  [[nodiscard]] bool counters_agree();

  StateStore& store_;
  Associations associations_;
  UsageRequestHandler requests_{environment()};
  std::optional<UsageAnswer> answer_;  // until the step that served it is saved
  bool answers_change_ = false;
  UnixUsers users_{environment()};
  RunMinutes run_minutes_{kCountsUsedLimits};
  LastDecay last_decay_;  // what Slurm's counters are decayed to
  std::vector<std::string> problems_;
  std::vector<std::string> warnings_;
  bool stepped_ = false;  // the last step() was not cut short
  bool has_stepped_ = false;
  Slices::Clock::time_point stepped_at_;

  std::mutex mutex_;
  bool taken_ = true;  // by the worker
  std::deque<Sighting> queued_;
  Bookkeeper keeper_{environment(), store_};
  CounterSums sums_;  // of Slurm's counters, as we left them
  bool disturbed_ = false;
  bool unsaved_ = false;
};

}  // namespace priority::plugin
