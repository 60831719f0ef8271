// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "site/limit.h"

namespace priority::inline live {

/// The controller's counts for some set of jobs, in the units of Limit.
struct LimitLoad {
  double jobs = 0;
  double accruing = 0;
  double wall = 0;
  std::vector<double> tres;
  std::vector<double> tres_minutes;
  std::vector<double> run_minutes;
  double submitted = 0;

  /// How much of the limit is in use.
  [[nodiscard]] double of(const site::Limit& limit) const {
    using enum site::Limit::Measure;
    if (limit.measure == kJobs) return jobs;
    if (limit.measure == kAccruing) return accruing;
    if (limit.measure == kSubmitted) return submitted;
    if (limit.measure == kWall) return wall;
    const auto& all =
        limit.measure == kTres ? tres : (limit.measure == kRunMinutes ? run_minutes : tres_minutes);
    return limit.counts_tres() && limit.tres < all.size() ? all[limit.tres] : 0;
  }
};

struct QosLoad {
  LimitLoad group;
  std::map<std::uint32_t, LimitLoad> users;  ///< by uid
  std::map<std::string, LimitLoad, std::less<>> accounts;
};

}  // namespace priority::inline live
