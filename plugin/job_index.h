// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "plugin/locks.h"
#include "plugin/prefetch.h"
#include "plugin/sighting.h"

namespace priority::plugin {

/// The ids of the controller's jobs, so that they can be visited a slice at a time, and without
/// chasing Slurm's linked list. Only the worker uses it.
class JobIndex {
 public:
  enum class Phase : std::uint8_t { kUnknown, kPending, kActive, kSettled, kGone };

  struct Entry {
    std::uint32_t id = 0;
    Phase phase = Phase::kUnknown;
    std::uint16_t start = 0;     ///< low bits, to tell a settled run from a later one
    const void* hint = nullptr;  ///< where the record was; only ever prefetched
  };

  struct Sweep {
    /// Each running or suspended job, and once each, those that finished or were requeued.
    std::vector<Sighting> sightings;
    std::vector<std::uint32_t> requeued;
    IdIndex started;                  ///< every job that is not pending
    std::vector<std::uint32_t> uids;  ///< of the jobs that it looked at, if asked for
  };

  struct Wanted {
    bool with_database = true;
    bool uids = false;

    bool operator==(const Wanted&) const = default;
  };

  /// Looks at the jobs' states, and brings the index up to date. While no node has changed, no job
  /// can have started, so those that were waiting are passed over.
  Sweep sweep(Slices& slices, Wanted wanted);

  /// After a sweep whose findings were lost: the next one reports everything again.
  void forget_phases();

  [[nodiscard]] std::span<Entry> entries() { return entries_; }

  /// Starts loading the entries' records. Needs no lock.
  ///
  /// The first touch of a page holds the processor up until its address is translated. Only a loop
  /// this short has several translations under way at once, so it comes before any other prefetch.
  static void approach(std::span<const Entry> entries) {
    for (const Entry& entry : entries) prefetch(entry.hint, offsetof(job_record_t, job_id));
  }

 private:
  class Observer;

  bool add_successors(Observer& observer);
  void rebuild(Slices& slices, Observer& observer);

  std::vector<Entry> entries_;
  Time swept_at_ = 0;
  Wanted swept_for_;
  std::uint32_t newest_ = 0;  // the highest id seen
};

}  // namespace priority::plugin
