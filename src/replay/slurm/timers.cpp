// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/timers.h"

namespace priority::replay {
namespace {

// The first of `origin`, `origin + period` and so on that is not before `from`.
Moment next_beat(Moment origin, Moment period, Moment from) {
  return from <= origin ? origin : origin + (from - origin + period - 1) / period * period;
}

}  // namespace

Timers::Timers(const site::SchedulerSettings& settings, Chance& chance, Time begin)
    : settings_(settings),
      chance_(chance),
      tick_phase_(1 + chance.below(kSecond - 1)),
      whole_phase_((begin + chance.below(settings.sched_interval)) * kSecond + tick_phase_),
      backfill_from_(begin * kSecond) {}

Moment Timers::next_tick(Moment from) const { return next_beat(tick_phase_, kSecond, from); }

void Timers::ask_for_tick(Moment now) {
  const Moment interval = settings_.sched_interval * kSecond;
  const Moment last_whole =
      now <= whole_phase_ ? 0 : next_beat(whole_phase_, interval, now) - interval;
  const Moment allowed = std::max(last_tick_, last_whole) + settings_.batch_sched_delay * kSecond;
  after_tick_ = std::min(after_tick_, next_tick(std::max(now, allowed)));
}

void Timers::note_change(Moment now) {
  if (whole_ == kNoMoment) {
    whole_ = next_beat(whole_phase_, settings_.sched_interval * kSecond, now + 1);
  }
  if (backfill_ == kNoMoment && settings_.backfills) {
    backfill_ = next_beat(backfill_from_, settings_.bf_interval * kSecond, now);
  }
}

void Timers::note_submission(Moment now, bool queue_was_empty) {
  if (queue_was_empty && backfill_ == kNoMoment && backfill_from_ <= now) {
    backfill_from_ = now + chance_.below(kSecond);
  }
  ask_for_tick(now);
  note_change(now);
}

void Timers::note_end(Moment now) {
  if (settings_.passes_at_end) {
    after_end_ = std::max(now, last_main_ + settings_.sched_min_interval / 1000);
  } else {
    ask_for_tick(now);
  }
  note_change(now);
}

bool Timers::begin_main(Moment now) {
  const bool whole = whole_ == now;
  if (whole || after_tick_ == now) {
    after_tick_ = kNoMoment;
    last_tick_ = now;
  }
  if (whole) whole_ = kNoMoment;
  after_end_ = kNoMoment;
  last_main_ = now;
  return whole;
}

void Timers::begin_backfill(Moment now) {
  backfill_ = kNoMoment;
  backfill_from_ = now + settings_.bf_interval * kSecond;
}

}  // namespace priority::replay
