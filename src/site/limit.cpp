// SPDX-License-Identifier: GPL-2.0-or-later
#include "site/limit.h"

namespace priority {

double LiveLoad::of(LiveLimit::Measure measure, std::uint32_t at) const {
  const auto count = [&](const std::vector<double>& all) { return at < all.size() ? all[at] : 0; };
  switch (measure) {
    case LiveLimit::Measure::kJobs:
      return jobs;
    case LiveLimit::Measure::kWall:
      return wall;
    case LiveLimit::Measure::kTres:
      return count(tres);
    case LiveLimit::Measure::kTresMinutes:
      return count(tres_minutes);
    case LiveLimit::Measure::kRunMinutes:
      return count(run_minutes);
    case LiveLimit::Measure::kAccruing:
      return accruing;
    case LiveLimit::Measure::kSubmitted:
      break;
  }
  return 0;
}

}  // namespace priority
