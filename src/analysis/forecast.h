// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/ledger_view.h"
#include "analysis/projection.h"

namespace priority::inline analysis {

struct ForecastRequest {
  std::string user;
  std::string account;  ///< empty for the user's default
  Pace others = Pace::kSteady;
  double load = 1;
  double target = 0.5;
  Time horizon = 0;  ///< 0 for long enough that today's usage has all but gone
  Time steps = 60;
  const LedgerView* ledger = nullptr;  ///< to follow the factor in it, in each of its partitions
};

struct ForecastPoint {
  Time time = 0;
  double fairshare = 0;
};

/// The fair share of one association. With usage out of sight it has today's point at most.
struct Course {
  std::string account;
  std::string partition;  ///< empty if the association is for every partition
  std::string ledger_partition;
  std::vector<ForecastPoint> points;
  std::optional<Time> recovery;  ///< when it first reaches the target
};

/// A course for each of the user's associations in one account, if they start no more jobs.
/// The one for every partition comes first. Empty if the share tree has none.
std::vector<Course> forecast(const Setup& setup, const ForecastRequest& request, Caveats& caveats);

}  // namespace priority::inline analysis
