// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "replay/backlog.h"

namespace priority::replay {

/// Says when a replay must recalculate priorities: once a period, but not where that can change
/// nothing.
class Recalculations {
 public:
  Recalculations(Backlog& backlog, Priorities& priorities)
      : backlog_(backlog), priorities_(priorities), period_(priorities.policy().calc_period()) {}

  /// The last time, up to `now`, at which one was due.
  [[nodiscard]] Time last_due(Time now) const { return now - (now - priorities_.time()) % period_; }

  /// A job arrived, started or ended.
  void note_change(Time now) {
    changed_ = now;
    same_until_ = 0;
  }

  /// Whether next() saw that the order holds until after `time`.
  [[nodiscard]] bool changes_nothing_at(Time time) const { return time <= same_until_; }

  /// The next one that could reorder the queue, given that nothing else happens before `limit`.
  ///
  /// After a long calm it leaps: it looks up to a quarter of an hour ahead, and only if the order
  /// is different then does it search for the period in which it changed.
  Time next(Time limit);

 private:
  Backlog& backlog_;
  Priorities& priorities_;
  Time period_;
  Time changed_ = 0;
  Time same_until_ = 0;
};

}  // namespace priority::replay
