// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/schedule.h"

#include <algorithm>
#include <utility>

namespace priority::inline control {

using namespace std::chrono_literals;

Schedule::Task Schedule::due(Moment now, const Facts& facts) const {
  if (reconfiguring_ || now >= next_period_ || (asked_ && now >= rested_)) {
    return Task::kRecalculate;
  }
  if (facts.behind && now >= charge_rested_) return Task::kCharge;
  // Whatever sshare has shown for five seconds must outlast a crash.
  if (facts.unsaved && now >= saved_ + 2s) return Task::kSave;
  // The last sign of life tells the next controller when an outage began.
  if (facts.running && now >= saved_ + 10s) return Task::kSave;
  if (facts.behind) return Task::kNone;
  const Duration purge = std::chrono::seconds(facts.min_job_age);
  const bool purge_near = purge > 0s && now - swept_ >= purge / 2;
  return facts.unwatched && (now >= next_watch_ || purge_near) ? Task::kWatch : Task::kNone;
}

Moment Schedule::next_look(Moment now, bool behind) const {
  const Moment next = std::min(next_period_, now + 1s);
  return std::min({next, asked_ ? rested_ : next, behind ? charge_rested_ : next});
}

void Schedule::began_recalculation(Moment start, Time period) {
  asked_ = false;
  // On the beat, unless this one is unscheduled or late.
  const Duration length = std::chrono::seconds(period);
  const bool on_time = start >= next_period_ && start < next_period_ + length / 2;
  next_period_ = (on_time ? next_period_ : start) + length;
  // Slurm stamps changes in whole seconds, so a review in the second of ours would be repeated.
  if (on_time && length >= 5s) next_review_ = std::max(next_review_, start + 1500ms);
}

void Schedule::charged(Moment start) {
  swept_ = start;
  reconfiguring_ = false;
}

void Schedule::finished(Duration busy, Moment end) {
  rested_ = end + std::clamp<Duration>(10 * busy, 100ms, 5s);
  charge_rested_ = std::min(rested_, end + 2s);
  next_period_ = std::max(next_period_, end + 100ms);
}

void Schedule::watched(Moment start, Duration held) {
  swept_ = start;
  // Keeps the job lock for at most half a percent of the time.
  next_watch_ = start + std::max<Duration>(900ms, 200 * held);
}

void Schedule::reviewed(Moment start, Moment end) {
  next_review_ = end + std::clamp<Duration>(30 * (end - start), 500ms, 4s);
}

void Schedule::checked_requeues(Moment now, Duration held) {
  // Slurm keeps a requeued job back for two minutes, so among many there is no hurry.
  next_requeues_ = now + std::clamp<Duration>(2000 * held, 900ms, 60s);
}

constexpr Time kNoticeableJump = 5;

ClockWatch::ClockWatch(Environment& environment)
    : environment_(environment), offset_(offset_of(environment.now())) {}

Time ClockWatch::offset_of(Time now) const {
  const auto steady = environment_.moment().time_since_epoch();
  return now - std::chrono::duration_cast<std::chrono::seconds>(steady).count();
}

bool ClockWatch::jumped() const {
  return std::abs(offset_of(environment_.now()) - offset_) >= kNoticeableJump;
}

ClockWatch::Reading ClockWatch::read() {
  const Time now = environment_.now();
  const Time offset = offset_of(now);
  const Time jump = offset - offset_.exchange(offset);
  if (std::abs(jump) < kNoticeableJump) return {now};
  environment_.log_error(jump > 0 ? "the clock jumped forward " + std::to_string(jump) + " s"
                                  : "the clock went back " + std::to_string(-jump) + " s");
  return {now, jump};
}

}  // namespace priority::inline control
