// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>
#include <vector>

#include "control/environment.h"
#include "io/state/state_file.h"

namespace priority::inline control {

/// Undoes a step forward of the clock that is taken back within the hour. It keeps a copy of the
/// usage from before each such step. Not thread-safe.
class ClockRewind {
 public:
  explicit ClockRewind(Environment& environment) : environment_(environment) {}

  /// Tells the books that the clock has jumped, and shows `now`. Returns true if that takes back an
  /// earlier step: `usage` is then as if neither had happened, and its journal must be opened anew.
  bool step(UsageState& usage, Time jump, Time now);

  /// Notes receipts that go to the journal, where a rewind would take them out again.
  void note(std::span<const Receipt> receipts);

  /// Drops the copies that are over an hour old. Returns whether any is left.
  bool may_rewind();
  /// After a change that a rewind could not make again.
  void forget() { copies_.clear(); }

 private:
  struct Copy {
    Moment made;
    Time at = 0;  // on the books' clock, just before the step
    Time jump = 0;
    Books books;
    OpenRuns runs;
    JournalState journal;
    std::vector<Receipt> given_up;
  };

  static void rewind(Copy copy, Time back, UsageState& usage);

  Environment& environment_;
  std::vector<Copy> copies_;  // oldest first
};

}  // namespace priority::inline control
