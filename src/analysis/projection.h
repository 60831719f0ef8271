// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/setup/setup.h"
#include "priority/grant_keeper.h"
#include "priority/open_runs.h"

namespace priority::inline analysis {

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

/// Usage in the future, through the books that the plugin uses. Copy it to branch.
class Projection {
 public:
  /// `others` goes for everyone but `user`, whose pace is kIdle. `load` scales their rate.
  explicit Projection(const Setup& setup, Pace others = Pace::kIdle, double load = 1,
                      std::string_view user = {});

  /// Times must not go back.
  Usage advance(Time time);

 private:
  void add_job(Receipt real, double load);
  void add_steady(std::uint32_t at, double load);
  void add_run(Rate rate, const RunDetails& details, std::vector<Price> prices);

  const Setup* setup_;
  Holder::Kind kind_;
  bool has_days_;  // otherwise the balances of grants stay as they are
  GrantKeeper grants_;
  Books books_;
  OpenRuns runs_;
  std::uint32_t count_ = 0;                           // of the runs, which are numbered from 1
  std::vector<std::pair<Time, std::uint32_t>> ends_;  // the soonest last
  std::vector<double> steady_runs_;                   // by position
  std::vector<double> steady_seconds_;                // of the main ledger, then of each named one
};

}  // namespace priority::inline analysis
