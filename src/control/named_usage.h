// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "io/state/state_file.h"
#include "priority/named_ledgers.h"

namespace priority {

/// Charges the named ledgers. Pricing a run takes a formula, tables and the share tree, so what
/// is seen under Slurm's locks is only noted, and charged at the worker's next step.
/// Only wants_runs() and the noting may be called from other threads.
class NamedUsage {
 public:
  /// Takes the ledgers out of the state.
  void load(SavedState& saved);

  /// Whether there is anything for a sighting to be charged to, or may be at the first step.
  [[nodiscard]] bool wants_runs();
  void note(DetailedRun run);
  /// For a job that Slurm is about to resize: it has the new time of resize, and the old size.
  void note_before_resize(DetailedRun run);

  /// Adds what was noted to the sightings of a sweep that has just ended, and puts all in order.
  /// If no step() follows, the next call gives the noted ones again.
  void gather(std::vector<DetailedRun>& runs);

  /// Charges what gather() gave. The context's tree must have been read since.
  void step(const Context& context, Holder::Kind kind, std::vector<DetailedRun> runs, Time now,
            const std::function<bool(std::uint32_t job_id)>& gone);

  /// Charges what was noted since the last step, for the last save.
  void close(Time now);

  NamedLedgers& ledgers() { return ledgers_; }

 private:
  NamedLedgers ledgers_;
  std::optional<Time> loaded_at_;  // the time of the state, until the first step
  Context context_;                // of the last step
  Holder::Kind kind_ = Holder::kAssociation;
  std::vector<DetailedRun> gathered_;

  std::mutex mutex_;  // guards the rest
  bool wants_runs_ = true;
  std::deque<DetailedRun> noted_;  // never moved as it grows: note() runs under the job lock
};

}  // namespace priority
