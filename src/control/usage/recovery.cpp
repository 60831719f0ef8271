// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/usage/recovery.h"

#include <algorithm>

namespace priority::inline control {
namespace {

// How long after a save of ours the same controller could still have saved something.
Time grace(const SavedState& state) { return 2 * state.header.period + 60; }

// Whether another plugin has decayed Slurm's counters since our state was saved.
bool decayed_by_another(const FoundState& found) {
  const SavedState& state = *found.state;
  const Time ran = found.last_decay.ran;
  if (ran == state.time() || ran == 0) return false;
  if (found.from_previous) return ran > state.time() + grace(state);
  // Our own file is replaced first, and a crash can come between the two.
  return found.clean || ran != state.header.previous_decay;
}

}  // namespace

Recovery Recovery::from(const FoundState& found, bool with_database, Environment& environment) {
  const Time now = environment.now();
  Recovery result;
  result.since = found.last_decay.ran;
  result.last_reset = found.last_decay.reset;
  result.lost = found.lost;
  if (const Time back = (found.state ? found.state->time() : result.since) - now; back > 0) {
    environment.log_error("the clock went back at least " + std::to_string(back) +
                          " s since the last save; charging and decay go on from the new time");
  }
  if (!found.state) {
    // Without that file, whatever Slurm saved includes an unknown part of the running jobs.
    result.undecayed = result.since == 0 && with_database && found.counters_saved != 0;
    if (result.undecayed) {
      result.since = found.counters_saved;
      result.last_reset = now;
    }
    environment.log_info(with_database
                             ? "no state of its own yet: starting from Slurm's usage counters"
                             : "no state yet, and no slurmdbd: counting usage by Unix user");
    return result;
  }

  const StateHeader& header = found.state->header;
  const Time saved = result.saved = found.state->time();
  result.alive = std::max({saved, header.last_charge, found.alive});
  const bool slurm_went_on = found.counters_saved > result.alive + grace(*found.state);
  const bool outdated = !found.clean && found.counters_saved > std::max(saved, header.last_charge) +
                                                                   grace(*found.state);
  if (with_database &&
      (!header.with_database || outdated || slurm_went_on || decayed_by_another(found))) {
    if (outdated && result.since <= saved) result.since = found.counters_saved;
    result.gap = header.with_database;
    environment.log_info(
        header.with_database
            ? "Slurm's usage counters have moved on since the state file: starting from them"
            : "slurmdbd is new here: the Unix users' usage is kept, but no longer counts");
    return result;
  }

  if (!with_database || result.since != saved) result.last_reset = 0;
  result.since = saved;
  // With no slurmdbd, multifactor leaves no trace but Slurm's own saves.
  result.gap = !with_database && slurm_went_on;
  constexpr Time kShortestOutage = 60;
  const Time alive = std::max(result.alive, found.counters_saved);
  if (now - alive > kShortestOutage) result.down_since = alive;

  const std::string ago = std::to_string(std::max<Time>(0, now - saved)) + " s ago";
  // The two are stamped a moment apart, so allow for a tick of the clock.
  const bool slurm_saved_last = found.counters_saved + 1 >= header.last_charge;
  if (found.clean && (slurm_saved_last || !with_database)) {
    result.source = Source::kSlurm;
    environment.log_info("resuming after a clean shutdown; usage was last decayed " + ago);
  } else {
    result.source = Source::kBooks;
    environment.log_info("no clean shutdown: recovered usage from the state file, as of " + ago);
  }
  return result;
}

}  // namespace priority::inline control
