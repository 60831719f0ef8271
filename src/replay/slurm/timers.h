// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>

#include "replay/slurm/chance.h"
#include "site/scheduler_settings.h"

namespace priority::replay {

/// When slurmctld's schedulers run. A pass that would find all as the last one left it is skipped.
///
/// After a submission or an end, the main scheduler waits for the controller's next tick, of which
/// there is one a second, and for batch_sched_delay. It goes through the whole queue each
/// sched_interval. Backfill runs each bf_interval while jobs wait, and otherwise within a second of
/// the next submission.
class Timers {
 public:
  Timers(const site::SchedulerSettings& settings, Chance& chance, Time begin);

  /// When the jobs of one second arrive: before its tick, so that on an idle machine none waits.
  [[nodiscard]] Moment arrival_in(Time second) const { return second * kSecond + tick_phase_ / 2; }

  void note_submission(Moment now, bool queue_was_empty);
  void note_end(Moment now);
  /// Anything else that could let a job start: a start, a recalculation, time itself.
  void note_change(Moment now);

  [[nodiscard]] Moment next_main() const { return std::min({after_end_, after_tick_, whole_}); }
  [[nodiscard]] Moment next_backfill() const { return backfill_; }

  /// Call these as a pass begins. The first returns whether it covers the whole queue.
  bool begin_main(Moment now);
  void begin_backfill(Moment now);

 private:
  [[nodiscard]] Moment next_tick(Moment from) const;
  void ask_for_tick(Moment now);

  const site::SchedulerSettings& settings_;
  Chance& chance_;
  Moment tick_phase_;
  Moment whole_phase_;
  Moment backfill_from_;  // its passes are due at this moment and each interval after it
  Moment last_main_ = 0;
  Moment last_tick_ = 0;
  // When each is wanted, or kNoMoment.
  Moment after_end_ = kNoMoment;
  Moment after_tick_ = kNoMoment;
  Moment whole_ = kNoMoment;
  Moment backfill_ = kNoMoment;
};

}  // namespace priority::replay
