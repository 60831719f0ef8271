// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "control/named_usage.h"
#include "control/recovery.h"
#include "control/run_minutes.h"
#include "control/unix_users.h"
#include "control/usage/desk.h"
#include "plugin/jobs/job_index.h"
#include "plugin/log.h"
#include "plugin/slurm/configuration.h"
#include "plugin/usage/associations.h"
#include "priority/ledger.h"
#include "priority/snapshot.h"

namespace priority::plugin {

/// Charges jobs, and keeps Slurm's usage counters and the state file.
///
/// The ledger belongs to the worker during a step(), and to whoever holds the mutex otherwise.
/// So a job's end never waits for the worker: it is charged at once, or queued until the step ends.
/// Only end_job() and restart_run_minutes() may be called from other threads.
class Accounting {
 public:
  explicit Accounting(StateStore& store) : store_(store) {}

  /// Reads what the last controller left.
  void load(const Configuration& configuration);

  struct Step {
    std::unique_ptr<Snapshot> snapshot;  ///< with an empty queue
    std::shared_ptr<const UserNames> names;
    std::vector<std::uint32_t> ended;
    bool incomplete = false;  ///< something changed under it, so another step is due
  };

  /// Decays, charges every job, works out the shares, and stores them all in Slurm's records.
  /// `context` needs no tree. `reset` clears all usage first.
  Step step(const Configuration& configuration, Context context, JobIndex& jobs, Slices& slices,
            bool reset);

  /// Writes what the last step() found to disk. Takes no lock.
  void save(const Pulse& pulse);

  /// The state as of the last step(), for `publish_dir`. Takes no lock of Slurm's.
  std::string published(const Imprint& imprint);

  /// Notes the jobs that started, changed or ended, for when Slurm does not tell us.
  /// Returns the ones that were or may yet be requeued.
  std::vector<std::uint32_t> watch(const Configuration& configuration, JobIndex& jobs,
                                   Slices& slices);

  /// Whether `spolicy usage` has left a request for the next step(). Takes no lock.
  bool has_request(const ControllerRun& run) { return desk_.poll(store_.folder(), run); }

  /// Whether ended jobs are waiting for a step().
  [[nodiscard]] bool behind();

  /// Needs the job write lock. Returns whether the job was charged at once.
  bool end_job(job_record_t& job);

  void restart_run_minutes() { run_minutes_.restart(); }

  /// The last save, after the worker has stopped. Takes no lock.
  void close(const Pulse& pulse);

 private:
  std::vector<Run> take_ledger();
  void release_ledger();
  void capture();
  bool post(const Run& run, Time now);
  void finish_recovery(const JobIndex::Sweep& sweep);

  StateStore& store_;
  Associations associations_;
  NamedUsage named_;
  UsageDesk desk_{environment()};
  UnixUsers users_{environment()};
  RunMinutes run_minutes_{kCountsUsedLimits};
  std::optional<Recovery> recovery_;  // until the first step has used it
  StateHeader header_;
  LastDecay last_decay_;                  // what Slurm's counters are decayed to
  std::vector<state::Section> sections_;  // of the state file, that this release does not know
  bool stepped_ = false;

  std::mutex mutex_;
  bool taken_ = true;  // by the worker
  std::vector<Run> queued_;
  Ledger ledger_;
  bool mirrored_ = false;  // Slurm's counters hold what the ledger does
};

}  // namespace priority::plugin
