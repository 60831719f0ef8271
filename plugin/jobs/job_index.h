// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "plugin/jobs/job_reader.h"
#include "plugin/jobs/prefetch.h"
#include "plugin/jobs/prefetch_hints.h"
#include "plugin/slurm/locks.h"
#include "plugin/usage/observed_run.h"

namespace priority::plugin {

/// The ids of the controller's jobs, so that they can be visited a slice at a time, and without
/// chasing Slurm's linked list. It is the worker's, during a Turn; others may take a Loan.
class JobIndex {
 public:
  enum class Phase : std::uint8_t { kUnknown, kPending, kStarted, kGone };

  struct Entry {
    std::uint32_t id = 0;
    Phase phase = Phase::kUnknown;
    std::uint32_t run = 0;          ///< its run_hash(), once it has started
    std::uint32_t association = 0;  ///< when it was last scored; only a hint, like the hints
    PrefetchHints hints{};
  };

  /// New jobs, and tasks split from an array, nearly always take an id this close to the last.
  static constexpr std::uint32_t kLongestGap = 256;

  /// The worker holds one while it uses the index. It never waits for a Loan.
  class Turn {
   public:
    explicit Turn(JobIndex& index);
    ~Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

   private:
    JobIndex& index_;
  };

  /// The entries as the last Turn left them, in order of id; none during a Turn.
  class Loan {
   public:
    explicit Loan(JobIndex& index);
    ~Loan();
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;

    [[nodiscard]] std::span<const Entry> entries() const { return view_; }

   private:
    JobIndex& index_;
    std::shared_ptr<const std::vector<Entry>> entries_;
    std::span<const Entry> view_;
  };

  /// What the start gate must know of a sweep that asked for the active jobs.
  struct Commitments {
    std::uint64_t hash = 0;                ///< the sum of commitment_hash()
    std::vector<std::uint32_t> booting{};  ///< started, but not yet charged
  };

  struct Sweep {
    Commitments commitments;
    std::vector<Sighting> sightings;   ///< the runs that have begun, changed or ended
    std::vector<ObservedRun> active;   ///< each running or suspended job, if asked for
    std::vector<std::uint32_t> ended;  ///< once each, those that were or may yet be requeued
    IdIndex started;                   ///< every job that is not pending
    std::vector<std::uint32_t> uids;   ///< of the jobs that it looked at, if asked for
  };

  struct Wanted {
    bool with_database = true;
    bool uids = false;
    bool active = false;
  };

  /// Looks at the jobs' states, and brings the index up to date. While no node has changed, no job
  /// can have started, so those that were waiting are passed over.
  Sweep sweep(Slices& slices, Wanted wanted);

  /// After a sweep whose findings were lost, or a change to partitions or QOS: the next one reports
  /// everything again.
  void forget_phases() { forgotten_ = true; }

  [[nodiscard]] std::span<Entry> entries() { return entries_; }

  /// The highest id seen.
  [[nodiscard]] std::uint32_t newest() const { return newest_; }

  /// Starts loading the entries' records. Needs no lock.
  ///
  /// The first touch of a page holds the processor up until its address is translated. Only a loop
  /// this short has several translations under way at once, so it comes before any other prefetch.
  static void approach(std::span<const Entry> entries) {
    for (const Entry& entry : entries) prefetch(entry.hints.record, offsetof(job_record_t, job_id));
  }

  /// For a walk that is at the first of `rest`: starts loading the job a few steps on.
  [[gnu::always_inline]] static void prefetch_ahead(std::span<const Entry> rest,
                                                    const JobReader& reader) {
    constexpr std::size_t kAhead = 12;
    if (rest.size() > kAhead) reader.prefetch_job(rest[kAhead].hints);
  }

 private:
  class Observer;

  bool add_successors(Observer& observer);
  void rebuild(Slices& slices, Observer& observer);

  std::mutex mutex_;  // guards `resting_`, and who shares it
  std::shared_ptr<std::vector<Entry>> resting_ = std::make_shared<std::vector<Entry>>();
  std::vector<Entry> entries_;  // during a Turn
  bool forgotten_ = false;
  Time swept_at_ = 0;
  bool swept_for_uids_ = false;
  std::size_t last_started_ = 0;
  std::uint32_t newest_ = 0;
};

}  // namespace priority::plugin
