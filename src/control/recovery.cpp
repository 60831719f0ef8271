// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/recovery.h"

#include <algorithm>
#include <utility>

namespace priority {
namespace {

// How long after a save of ours the same controller could still have saved something.
Time grace(const SavedState& state) { return 2 * state.header.period + 60; }

// Whether another plugin has decayed Slurm's counters since our state was saved.
bool decayed_by_another(const FoundState& found) {
  const SavedState& state = *found.state;
  const Time ran = found.last_decay.ran;
  if (ran == state.ledger.time || ran == 0) return false;
  if (found.from_previous) return ran > state.ledger.time + grace(state);
  // Our own file is replaced first, and a crash can come between the two.
  return found.clean || ran != state.header.previous_decay;
}

// Keeps only the usage of Unix users, which Slurm knows nothing of.
void drop_slurm_usage(LedgerState& ledger) {
  const std::size_t width = kFirstTresCounter + ledger.tres.size();
  for (std::size_t at = 0; at < ledger.rows.size(); ++at) {
    if (ledger.rows[at].holder.kind == Holder::kUser) continue;
    std::fill_n(&ledger.counters[at * width], width, 0.0);
    for (Window& window : ledger.windows) window.clear(at);
  }
}

}  // namespace

Recovery Recovery::from(FoundState found, bool with_database, Environment& environment) {
  const Time now = environment.now();
  Recovery result;
  result.since = found.last_decay.ran;
  const Time last_seen = found.state ? found.state->ledger.time : found.last_decay.ran;
  if (const Time back = last_seen - now; back > 0) {
    environment.log_error("the clock went back at least " + std::to_string(back) +
                          " s since the last save; charging and decay go on from the new time");
  }
  if (!found.state) {
    result.ledger.time = found.last_decay.ran;
    result.ledger.last_reset = found.last_decay.reset;
    // Without that file, whatever Slurm saved includes an unknown part of the running jobs.
    if (result.since == 0) result.since = with_database ? found.counters_saved : 0;
    environment.log_info(with_database
                             ? "no state of its own yet: starting from Slurm's usage counters"
                             : "no state yet, and no slurmdbd: counting usage by Unix user");
    return result;
  }

  const StateHeader& header = found.state->header;
  const Time saved = found.state->ledger.time;
  const bool outdated = !found.clean && found.counters_saved > saved + grace(*found.state);
  const bool foreign =
      with_database && (!header.with_database || outdated || decayed_by_another(found));
  result.ledger = std::move(found.state->ledger);
  if (foreign) {
    if (outdated && result.since <= saved) result.since = found.counters_saved;
    drop_slurm_usage(result.ledger);
    if (result.since > saved) result.ledger.marks.clear();
    if (result.since != 0) result.ledger.time = result.since;
    for (Window& window : result.ledger.windows) {
      window.open_since += static_cast<double>(result.ledger.time - saved);
    }
    if (found.last_decay.reset != 0) result.ledger.last_reset = found.last_decay.reset;
    result.ledger.cleared = 0;
    environment.log_info(
        header.with_database
            ? "Slurm's usage counters have moved on since the state file: starting from them"
            : "slurmdbd is new here: the Unix users' usage is kept, but no longer counts");
    return result;
  }

  result.since = saved;
  const std::string ago = std::to_string(std::max<Time>(0, now - saved)) + " s ago";
  if (with_database && found.last_decay.ran == saved && found.last_decay.reset != 0) {
    result.ledger.last_reset = found.last_decay.reset;
  }
  // The two are stamped a moment apart, so allow for a tick of the clock.
  const bool slurm_saved_last = found.counters_saved + 1 >= header.last_charge;
  if (found.clean && (slurm_saved_last || !with_database)) {
    result.source = Source::kSlurmAndMarks;
    environment.log_info("resuming after a clean shutdown; usage was last decayed " + ago);
  } else {
    result.source = Source::kLedger;
    environment.log_info("no clean shutdown: recovered usage from the state file, as of " + ago);
  }
  return result;
}

void Recovery::account_for(const ObservedRun& sighting, Ledger& target) const {
  const Run& run = sighting.run;
  const bool finished = run.state == Run::State::kFinished;
  if (finished && sighting.reported && source != Source::kLedger) {
    // Slurm's counters have it, whichever plugin was told: this closes its mark for nothing.
    Run free = run;
    free.rate.usage_factor = 0;
    target.post(free);
  } else if (source == Source::kSlurm) {
    target.assume_charged(run, since);
  } else if (finished && run.until < since) {
    // A job that was charged and purged can come back with an older copy of Slurm's job state.
    target.assume_charged(run, run.until);
  }
}

}  // namespace priority
