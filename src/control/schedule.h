// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "control/environment.h"

namespace priority::inline control {

/// What the plugin's worker does next, and when. Not thread-safe.
class Schedule {
 public:
  using Duration = Moment::duration;

  enum class Task : std::uint8_t {
    kNone,
    kRecalculate,
    kCharge,  ///< charge and decay, but leave the priorities
    kWatch,   ///< look for jobs that started or ended
    kSave,    ///< save the charges since the last save, or only that the controller is still up
  };

  struct Facts {
    bool behind = false;     ///< jobs have ended uncharged, or Slurm's counters have been changed
    bool unwatched = false;  ///< jobs may have started or ended, and Slurm does not tell us
    Time min_job_age = 0;    ///< how soon Slurm forgets a job that has ended; 0 for never
    bool unsaved = false;    ///< jobs have been charged since the last save
    bool running = false;    ///< jobs may be running
  };

  /// Soon, but however many ask, these take a small part of the time.
  void ask_recalculation() { asked_ = true; }
  /// At once.
  void ask_reconfiguration() { reconfiguring_ = true; }
  [[nodiscard]] bool reconfiguring() const { return reconfiguring_; }

  [[nodiscard]] Task due(Moment now, const Facts& facts) const;
  /// When to ask due() again, if nothing wakes the worker before.
  [[nodiscard]] Moment next_look(Moment now, bool behind) const;

  /// A recalculation begins. What is asked from here on wants another.
  void began_recalculation(Moment start, Time period);
  /// It, or a charge, has looked at the jobs.
  void charged(Moment start);
  /// It worked for `busy`, and was saved by `end`.
  void finished(Duration busy, Moment end);
  void saved(Moment end) { saved_ = end; }
  /// A watch kept the job lock for `held`.
  void watched(Moment start, Duration held);

  /// Whether to bring the grants and the marks on jobs up to date, if anything has changed.
  [[nodiscard]] bool review_due(Moment now) const { return now >= next_review_ && !asked_; }
  void reviewed(Moment start, Moment end);

  /// Whether to look at all finished jobs for a requeue, which Slurm does not report.
  [[nodiscard]] bool requeues_due(Moment now) const { return now >= next_requeues_; }
  void checked_requeues(Moment now, Duration held);

 private:
  bool asked_ = false;
  bool reconfiguring_ = false;
  Moment next_period_;
  Moment rested_;  // no unscheduled cycle before this
  Moment charge_rested_;
  Moment saved_;
  Moment next_watch_;  // no watch before this
  Moment next_requeues_;
  Moment next_review_;
  Moment swept_;
};

/// Tells whether something may have changed since it was last read, from the time in whole seconds
/// with which Slurm stamps its changes. Each reader needs one of its own.
class LastRead {
 public:
  void read_at(Time now) { read_ = now; }
  /// A change in the second of the last reading may have come after it.
  [[nodiscard]] bool stale(Time stamp) const { return stamp >= read_; }
  /// The same, but not before that second is over, so that one more reading settles it.
  [[nodiscard]] bool worth_reading(Time stamp, Time now) const {
    return stale(stamp) && now != read_;
  }

 private:
  Time read_ = 0;
};

/// Notices when the wall clock is set.
class ClockWatch {
 public:
  explicit ClockWatch(Environment& environment);

  /// Whether it has jumped since the last read(). Any thread may ask.
  [[nodiscard]] bool jumped() const;

  struct Reading {
    Time now = 0;
    Time jump = 0;  ///< since the last reading; 0 if it is too small to tell
  };
  /// Logs a jump.
  Reading read();

 private:
  [[nodiscard]] Time offset_of(Time now) const;

  Environment& environment_;
  std::atomic<Time> offset_;  // from the clock that never jumps
};

}  // namespace priority::inline control
