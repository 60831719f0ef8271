// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <array>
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
    std::vector<std::uint32_t> uids;  ///< of all jobs, if asked for
  };

  struct Wanted {
    bool with_database = true;
    bool uids = false;
  };

  /// Looks at every job's state, and brings the index up to date.
  Sweep sweep(Slices& slices, Wanted wanted);

  /// After a sweep whose findings were lost: the next one reports everything again.
  void forget_phases();

  [[nodiscard]] std::span<Entry> entries() { return entries_; }

  /// Calls `visit(entry, record or null)` for each entry. Needs the job lock.
  /// `near(hint)` may prefetch from a record, and `far(record)` what the record points to.
  /// The less `visit` does, the further ahead (`kAhead`) they must look.
  template <std::size_t kAhead = kLookAhead, class Near, class Far, class Visit>
  static void visit(std::span<Entry> entries, Near near, Far far, Visit visit) {
    std::array<job_record_t*, kAhead> found{};
    for (std::size_t i = 0; i < entries.size() + 2 * kAhead; ++i) {
      job_record_t*& record = found[i % kAhead];
      if (i >= 2 * kAhead) visit(entries[i - 2 * kAhead], record);
      if (i < entries.size()) {
        prefetch(entries[i].hint, offsetof(job_record_t, job_id));
        near(entries[i].hint);
      }
      if (i >= kAhead && i < entries.size() + kAhead) {
        record = find_job_record(entries[i - kAhead].id);
        if (record != nullptr) far(*record);
      }
    }
  }

 private:
  class Observer;

  bool add_successors(Observer& observer);
  void rebuild(Slices& slices, Observer& observer);

  std::vector<Entry> entries_;
  std::uint32_t newest_ = 0;  // the highest id seen
};

}  // namespace priority::plugin
