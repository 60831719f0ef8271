// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "control/observed_run.h"
#include "control/schedule.h"
#include "control/usage/clock_rewind.h"
#include "control/usage/journal.h"
#include "control/usage/recovery.h"
#include "io/state/usage_request.h"
#include "priority/grant_keeper.h"

namespace priority::inline control {

/// Keeps the books from one start of the controller to its end: it recovers them, charges what the
/// plugin sees, makes corrections, and saves. It knows nothing of Slurm's records or locks.
///
/// One thread at a time may call it. write_receipts() and clock_jumped() may run beside post().
class Bookkeeper {
 public:
  /// Both must outlive it.
  Bookkeeper(Environment& environment, StateStore& store)
      : environment_(environment), store_(store) {}

  /// Reads what the last controller left.
  void load(bool with_database);

  [[nodiscard]] bool clock_jumped() const { return clock_.jumped(); }
  /// The controller's time, once the books know of any jump.
  Time read_clock();

  /// Slurm's counters for one association or QOS, where they are not the books'.
  struct FoundCounters : Books::Counters {
    double subtree = 0;  ///< of an account for which Slurm has no usage of its own
  };
  struct Findings {
    Context context;
    Time now = 0;           ///< from read_clock(), before the jobs were looked at
    bool has_tree = false;  ///< the context's tree is Slurm's associations
    std::vector<FoundCounters> counters{};
    std::vector<Sighting> sightings{};                 ///< in order
    std::function<bool(std::uint32_t job_id)> gone{};  ///< whether Slurm has it as not started
    bool reset = false;                                ///< for PriorityUsageResetPeriod=NOW
  };
  /// Brings the books to `now`. Runs are priced under the policy that they began under.
  void step(Findings findings);

  /// What fair share and the grants see after a step(). `active` are the running and suspended
  /// jobs.
  Usage usage(Holder::Kind kind, std::span<const ObservedRun> active);
  /// Whether the grants' usage has been lost, and not yet rebuilt.
  [[nodiscard]] bool lost_usage() const;

  /// Whether Slurm's counters hold what the books do, so that a difference is someone else's
  /// change.
  [[nodiscard]] bool mirrored() const { return mirrored_; }
  void set_mirrored(bool mirrored) { mirrored_ = mirrored; }

  /// Whether post() can take this run at the controller's time `now`. If not, a step() must.
  [[nodiscard]] bool can_post(const Run& run, Time now) const;
  /// Notes a sighting between steps. Unless the run only goes on, it is charged to the main ledger
  /// and the QOS, whose gains it returns.
  std::vector<Books::Counters> post(const Sighting& sighting, Time now);
  /// Slurm's counters are still as the books have them.
  void confirm(Time now) { usage_.books.mark_seen(usage_.books.own_time(now)); }

  /// Acts on a request, straight after step(). A change is saved before this returns, or not made.
  Result<void> serve(const UsageRequest& request);
  /// For the answer to a request.
  [[nodiscard]] std::uint64_t revision() const;

  /// Saving takes these in turn, and then StateStore::commit(). The first is for after a step().
  void collect_receipts();
  void write_receipts();
  void capture();
  /// Before the last save: prices what the next controller could not, as its tables may be others.
  void close();

  /// What an admin must mend with a rebuild, and what else they should know.
  [[nodiscard]] std::vector<std::string> problems() const;
  [[nodiscard]] std::vector<std::string> warnings() const;

  StateHeader& header() { return header_; }
  Books& books() { return usage_.books; }
  [[nodiscard]] const Books& books() const { return usage_.books; }
  [[nodiscard]] const OpenRuns& runs() const { return usage_.runs; }
  /// What Slurm's file said when the state was loaded.
  [[nodiscard]] LastDecay found_decay() const { return found_decay_; }

 private:
  [[nodiscard]] Context earlier_context(const Context& present) const;
  void begin(const Findings& findings);
  void take_over(Findings& findings, Pricer& pricer);
  void adopt(std::vector<FoundCounters>& found);
  Result<void> change(const UsageRequest& request);
  [[nodiscard]] std::string describe_gaps() const;

  Environment& environment_;
  StateStore& store_;
  ClockWatch clock_{environment_};
  ClockRewind rewind_{environment_};
  Journal journal_{environment_};

  StateHeader header_;
  UsageState usage_;
  std::vector<state::Section> sections_;  // of the state file, that this release does not know
  LastDecay found_decay_;
  std::optional<Recovery> recovery_;  // until the first step has used it
  Time loaded_at_ = 0;
  bool mirrored_ = false;
  Context context_;  // of the last step
  GrantKeeper grants_;

  std::string journal_in_;  // the state folder in which it is open
  std::vector<Receipt> receipts_;
  Time written_at_ = 0;  // the books' time when those were collected; 0 once they are written
  std::optional<Moment> held_until_;  // while a rebuild reads the journal
  bool holds_next_ = false;
  std::uint32_t changes_ = 0;  // that the books' revision does not count
};

}  // namespace priority::inline control
