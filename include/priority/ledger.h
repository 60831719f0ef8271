// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "priority/policy.h"
#include "priority/run.h"
#include "priority/tree.h"
#include "priority/usage.h"
#include "priority/window.h"

namespace priority {

/// A row of counters is billing-seconds, wall seconds, then the seconds of each TRES.
enum CounterIndex : std::uint8_t { kRawCounter, kWallCounter, kFirstTresCounter };

/// Everything in a Ledger, as plain data for the state file.
struct LedgerState {
  struct Row {
    Holder holder;
    std::uint32_t parent = kNoParent;  ///< the association that inherits if this one is removed
    bool no_decay = false;
  };
  /// How far a run has been charged.
  struct Mark {
    Run::State state = Run::State::kRunning;
    bool inherited = false;  ///< its association is gone, and `rate` names the heir
    Time start = 0;
    Time until = 0;
    Time seconds = 0;
    Time resized = 0;
    Rate rate;
  };

  Time time = 0;        ///< what usage is decayed to; 0 before the first advance()
  Time last_reset = 0;  ///< reset periods count from here
  Time cleared = 0;     ///< nothing before this is charged; 0 if there was no reset
  TresNames tres;
  std::vector<Row> rows;
  std::vector<double> counters;  ///< kFirstTresCounter + tres.size() for each row
  std::vector<Window> windows;
  std::unordered_map<std::uint32_t, Mark> marks;  ///< by job id
};

struct LedgerChanges;

/// Usage: charged from sightings of runs, decayed in closed form, reset by the calendar.
/// The result does not depend on how often or when it is advanced. Not thread-safe; copyable.
class Ledger {
 public:
  /// What post() added to one holder.
  struct Charge {
    Holder holder;
    std::vector<double> counters;
  };

  Ledger() = default;
  explicit Ledger(LedgerState state);

  /// Takes the half-life, reset period, window and TRES. Call it before anything else, and again
  /// when they change. Usage from before a window counts as spread evenly over it.
  void configure(const Policy& policy);

  /// For a part of a named ledger. It counts no TRES, does not reset by itself, and set_tree()
  /// gives no row to a user who lacks one.
  struct Rules {
    Time half_life = 0;
    Time window = 0;
    bool closed = false;  ///< nothing after its time is charged
  };
  void configure(const Rules& rules);

  /// Says which QOS have NoDecay, and drops the usage of those that are gone.
  void set_qos(std::span<const Qos> qos);

  /// Gives each association a row. The usage and runs of one that is gone go to its parent.
  void set_tree(const Tree& tree);

  /// Decays to `now`, resets if a period has begun, and charges what is new in `runs`.
  /// A run may be left out, to be charged later. If the clock went back, it carries on from `now`.
  void advance(std::span<const Run> runs, Time now);

  /// Charges one more run, as the last advance() would have.
  void observe(const Run& run) { observe(run, nullptr); }

  /// Whether post() at `now` is as good as advance(): no reset or bucket boundary lies between,
  /// and the decay since the last advance() is under 0.1%.
  [[nodiscard]] bool can_post(Time now) const;

  /// Charges one run without touching other rows, such that the next advance() makes it exact.
  std::vector<Charge> post(const Run& run);

  /// Charges a stretch of time that no mark stands for, such as a run from a trace.
  void charge(const Rate& rate, Time from, Time to) { charge(rate, from, to, nullptr); }

  /// The latest end of a run whose mark this object has dropped or replaced; 0 if there is none.
  [[nodiscard]] Time forgotten() const { return forgotten_; }

  /// Takes it that `run` was charged up to `since`, unless it has a mark already.
  void assume_charged(const Run& run, Time since);

  /// Closes the marks of jobs that no longer have a run, and drops them a quarter of an hour later.
  /// Until then the run's end may yet be reported, or a crash may bring back Slurm's record of it.
  void forget_runs(const std::function<bool(std::uint32_t job_id)>& gone);

  /// Clears all usage but that of NoDecay QOS, as of `when`.
  void reset(Time when);

  /// Takes counters that were changed elsewhere, such as by `sacctmgr ... set RawUsage=0`.
  void overwrite(Holder holder, std::span<const double> values);

  /// The holder's row, made if need be. set_tree() and set_qos() renumber rows.
  std::uint32_t row(Holder holder);
  /// The holder's row, or kNoIndex.
  [[nodiscard]] std::uint32_t find(Holder holder) const {
    return index_[holder.kind].find(holder.id);
  }
  [[nodiscard]] std::size_t width() const { return kFirstTresCounter + state_.tres.size(); }
  [[nodiscard]] std::span<const double> counters(std::uint32_t at) const {
    return std::span(state_.counters).subspan(at * width(), width());
  }

  /// For fair share over `tree`, whose ids are those of holders of this kind.
  [[nodiscard]] Usage usage(const Tree& tree, Holder::Kind kind = Holder::kAssociation) const;

  [[nodiscard]] const LedgerState& state() const { return state_; }
  [[nodiscard]] LedgerState release() && { return std::move(state_); }

  /// Starts noting changes afresh.
  void mark_saved();
  /// What has happened since mark_saved(). Nothing before the first, or after something that
  /// alters every row: a reset, other TRES or windows, or a clock that went back.
  [[nodiscard]] std::optional<LedgerChanges> changes() const;
  /// Brings a copy from the time of mark_saved() up to date. Returns false, and changes nothing, if
  /// they cannot be this ledger's.
  bool apply(const LedgerChanges& changes);

 private:
  // Whatever alters `state_` must say so here, or the change is lost in a crash.
  struct Unsaved {
    bool tracked = false;
    double left = 1;
    std::map<std::pair<Holder::Kind, std::uint32_t>, Time> rows;  // and how far back they changed
    std::vector<std::uint32_t> marks;
  };
  void touch(Holder holder, Time since = 0);
  void touch_mark(std::uint32_t job_id);
  void touch_all() { unsaved_ = {}; }

  std::span<double> counters_at(std::uint32_t at) {
    return std::span(state_.counters).subspan(at * width(), width());
  }
  [[nodiscard]] std::size_t counter_of(const Window& window) const;
  [[nodiscard]] std::vector<double> recent(std::size_t counter) const;
  void rename_tres(const TresNames& tres);
  void configure_windows(Time length);
  void remove_rows(const std::vector<bool>& removed);
  void decay_to(Time now);
  void scale(double left);
  void observe(const Run& run, std::vector<Charge>* charges);
  void charge(const Rate& rate, Time from, Time to, std::vector<Charge>* charges);

  LedgerState state_;
  Unsaved unsaved_;
  Time forgotten_ = 0;
  std::array<IdIndex, 3> index_;  // by Holder::Kind
  double half_life_ = 0;
  ResetPeriod reset_period_ = ResetPeriod::kNone;
  std::vector<std::size_t> ledgers_;
  bool reads_running_ = false;
  bool sparse_ = false;
  bool closed_ = false;
};

}  // namespace priority
