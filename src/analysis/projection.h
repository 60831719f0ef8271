// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/live_comparison.h"
#include "analysis/named_projection.h"
#include "priority/ledger.h"

namespace priority {

/// What people do from now on. Under each, the jobs that run now go on to their time limits.
enum class Pace : std::uint8_t {
  kIdle,     ///< they start nothing more
  kRunning,  ///< they keep as much running as now
  kSteady,   ///< they run at the rate that holds their usage where it is, and nothing else
};

/// Says what a Projection must assume of a window whose history it cannot read.
void add_window_caveat(const Setup& setup, Caveats& caveats);

/// The usage that a rate of 1 would have built up by now.
double steady_seconds(const Policy& policy, Time now);

/// Brings a run that is made up, and lasts until `end`, to `time`.
void run_until(Run& run, Time end, Time time);

/// Usage in the future, through the ledger that the plugin uses. Copy it to branch.
class Projection {
 public:
  /// `others` goes for everyone but `user`, whose pace is kIdle. `load` scales their rate.
  Projection(const LiveComparison& comparison, const Setup& setup, Pace others = Pace::kIdle,
             double load = 1, std::string_view user = {});

  /// Times must not go back.
  Usage advance(Time time);

 private:
  void add_run(Rate rate, Time end);

  const Tree* tree_;
  Holder::Kind kind_;
  Time start_;
  Ledger ledger_;
  NamedProjection named_;
  std::size_t real_jobs_ = 0;  // the first of the runs
  std::vector<Run> runs_;
  std::vector<Time> ends_;
};

}  // namespace priority
