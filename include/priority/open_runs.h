// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "priority/books.h"
#include "priority/pricer.h"

namespace priority {

/// A receipt that is still being written, or has not yet been charged in full.
struct OpenRun {
  Receipt receipt;
  Run::State state = Run::State::kRunning;
  Time began = 0;          ///< the run's start; this and the next three are on the books' clock
  Time until = 0;          ///< how far the run is known
  Time charged = 0;        ///< how far it is in the main ledger and the QOS
  Time charged_named = 0;  ///< and in the others
  /// While it runs, the time at which it would have started had it never been suspended; while it
  /// is suspended, the seconds that it has run. A step of the clock changes neither.
  Time basis = 0;
  Time resized = 0;
  bool priced = false;
  /// It runs, and the books charge it by themselves. Its last stretch, `until` and both charges
  /// then reach to the books' time, whatever they say.
  bool flowing = false;
};

/// Keeps a run that has ended from being charged again while Slurm still knows its job.
struct EndedRun {
  std::uint32_t job_id = 0;
  Time start = 0;  ///< as Slurm has it
  Time began = 0;
  Time until = 0;
};

/// OpenRuns as plain data for the state file: all of them, or what has changed.
struct RunChanges {
  std::vector<std::uint32_t> dropped;  ///< jobs of which all that was known before is void
  std::vector<OpenRun> open;
  std::vector<EndedRun> ended;
  bool keeps_closed = true;  ///< `closed` come after those known before, and do not replace them
  std::vector<OpenRun> closed;

  [[nodiscard]] bool idle() const { return dropped.empty() && keeps_closed && closed.empty(); }
};

/// Turns sightings of runs into receipts, and charges each second of them once.
///
/// A run that was last seen running is taken to go on, so only changes need be shown. All its calls
/// must be given the same books, or their copy if it was copied too. Not thread-safe.
class OpenRuns {
 public:
  /// Notes what is new in a sighting. It charges nothing.
  void see(Books& books, const Run& run, const RunDetails& details);
  /// The same for a run whose prices in the named ledgers are given.
  void see(Books& books, const Run& run, const RunDetails& details, std::vector<Price> prices);
  /// Takes a finished run to have been charged long ago.
  void pass_over(const Books& books, const Run& run);

  /// Flags all the receipts that it has as imported. A run that was first seen after a resize loses
  /// the time before that, since only slurmdbd knows its size then.
  void mark_imported(const Books& books);

  /// Charges what has just been seen of these jobs to the main ledger and the QOS, ahead of the
  /// books' time if need be. It runs no formula. Returns what each row gained.
  std::vector<Books::Counters> post(Books& books, std::span<const std::uint32_t> job_ids);

  /// Advances the books to `now`, prices the new runs, and charges all up to then.
  void settle(Books& books, Pricer& pricer, Time now);
  /// Prices each run in the ledgers that have come since it began, from the books' time on.
  void price_in_new_ledgers(Books& books, Pricer& pricer);

  /// Gives up the receipts that are complete and charged in full, in the order of their ends.
  std::vector<Receipt> take_receipts();

  /// Ends the runs of jobs that Slurm no longer has as started, where they were last seen. It
  /// forgets them a quarter of an hour later: until then a crash may bring back Slurm's record of
  /// them.
  void forget(Books& books, const std::function<bool(std::uint32_t job_id)>& gone);
  /// Ends a job's run at this time on the books' clock, and forgets the job. It is for a made-up
  /// run, which no sighting brings back.
  void end_at(Books& books, std::uint32_t job_id, Time time);

  /// Puts the runs' TRES, and the books', in a new order.
  void set_tres(Books& books, const TresNames& tres);

  /// Calls `change` for each receipt that it has, all charged up to the books' time. The caller
  /// corrects the books for any change of price.
  void revise(Books& books, const std::function<void(Receipt&, bool ended)>& change);

  /// This is a copy from before the clock jumped forward at `at`, and `books` are its books. Takes
  /// over what `later` has seen since, and the receipts that it gave up, less the `jump` seconds
  /// that never passed. settle() then charges what is new.
  void rewind(Books& books, OpenRuns later, Books later_books, std::span<const Receipt> given_up,
              Time at, Time jump);

  /// A copy that can only settle(), which costs little where most runs flow.
  [[nodiscard]] OpenRuns unsettled() const;

  /// Whether it has seen this run.
  [[nodiscard]] bool knows(const Run& run) const;
  /// Who pays for the job's present run, if it has one.
  [[nodiscard]] std::optional<Holder> payer(std::uint32_t job_id) const;
  /// Of the job's present run; null if it has none.
  [[nodiscard]] const Receipt* receipt_of(std::uint32_t job_id) const;
  [[nodiscard]] bool has_open() const { return !open_.empty(); }
  /// Whether a run has ended after the books' time.
  [[nodiscard]] bool has_uncharged() const;

  /// What has changed since mark_saved(), or with `whole` everything.
  [[nodiscard]] RunChanges changes(bool whole) const;
  void mark_saved();
  void apply(RunChanges changes);

 private:
  OpenRun* start(Books& books, const Run& run);
  void extend(Books& books, OpenRun& open, const Run& run, const RunDetails& details);
  void split(Books& books, OpenRun& open, const Rate& rate);
  void close(Books& books, OpenRun& open);
  void end(Books& books, OpenRun& open);
  void stop_flow(Books& books, OpenRun& open);
  void renew_flows(Books& books);
  void touch(std::uint32_t job_id);

  std::unordered_map<std::uint32_t, OpenRun> open_;    // by job id
  std::unordered_map<std::uint32_t, EndedRun> ended_;  // the same; no job is in both
  std::deque<OpenRun> closed_;
  std::vector<std::uint32_t> unsettled_;     // the open runs that settle() must look at; may repeat
  std::optional<std::uint32_t> flows_made_;  // the books' revision then
  bool keeps_flows_ = false;                 // it lacks the runs that flow; see unsettled()

  bool tracked_ = false;
  std::vector<std::uint32_t> unsaved_;
  std::optional<std::size_t> closed_saved_;  // how many of `closed_` are saved as they are, if any
};

}  // namespace priority
