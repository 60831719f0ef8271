// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/schedule.h"

#include <algorithm>
#include <utility>

namespace priority {

using namespace std::chrono_literals;

Schedule::Task Schedule::due(Moment now, const Facts& facts) const {
  const bool rested = now >= rested_;
  if (reconfiguring_ || now >= next_period_ || (asked_ && rested)) return Task::kRecalculate;
  if (facts.behind) return rested ? Task::kCharge : Task::kNone;
  const Duration purge = std::chrono::seconds(facts.min_job_age);
  const bool purge_near = purge > 0s && now - swept_ >= purge / 2;
  return facts.unwatched && (now >= next_watch_ || purge_near) ? Task::kWatch : Task::kNone;
}

Moment Schedule::next_look(Moment now, bool behind) const {
  const Moment next = std::min(next_period_, now + 1s);
  return asked_ || behind ? std::min(next, rested_) : next;
}

void Schedule::began_recalculation(Moment start, Time period) {
  asked_ = false;
  // On the beat, unless this one is unscheduled or late.
  const Duration length = std::chrono::seconds(period);
  const bool on_time = start >= next_period_ && start < next_period_ + length / 2;
  next_period_ = (on_time ? next_period_ : start) + length;
}

void Schedule::charged(Moment start) {
  swept_ = start;
  reconfiguring_ = false;
}

void Schedule::finished(Duration busy, Moment end) {
  rested_ = end + std::clamp<Duration>(10 * busy, 100ms, 5s);
  next_period_ = std::max(next_period_, end + 100ms);
}

void Schedule::watched(Moment start, Duration held) {
  swept_ = start;
  // Keeps the job lock for at most half a percent of the time.
  next_watch_ = start + std::max<Duration>(900ms, 200 * held);
}

void Schedule::checked_requeues(Moment now, Duration held) {
  // Slurm keeps a requeued job back for two minutes, so among many there is no hurry.
  next_requeues_ = now + std::clamp<Duration>(2000 * held, 900ms, 60s);
}

bool ClockWatch::jumped(Environment& environment) {
  constexpr Time kNoticeable = 5;
  const auto steady =
      std::chrono::duration_cast<std::chrono::seconds>(environment.moment().time_since_epoch());
  const Time offset = environment.now() - steady.count();
  const Time jump = offset - std::exchange(offset_, offset).value_or(offset);
  if (std::abs(jump) < kNoticeable) return false;
  environment.log_error(
      jump > 0 ? "the clock jumped forward " + std::to_string(jump) +
                     " s; as in sacct, that counts as time in which jobs ran and usage decayed"
               : "the clock went back " + std::to_string(-jump) +
                     " s; charging and decay go on from the new time");
  return true;
}

}  // namespace priority
