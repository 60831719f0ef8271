// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/blockers/limit_use.h"
#include "analysis/ranked_queue.h"

namespace priority::inline analysis {

/// The most that a job can cost in one ledger, with all the waiting tasks of its array.
struct JobCost {
  std::string ledger;       ///< kMainLedger, or a name
  double hours = kMissing;  ///< infinite with no time limit; missing with no price
  /// What would be left after it of the tightest budget or grant, which may be below 0; missing if
  /// it has none, or that cannot be seen.
  double left = kMissing;
  std::string holder{};  ///< whose that is: "account physics"
  double reserved = 0;   ///< of a grant's hours, for the jobs that run
};

/// Of a pending row: the main ledger, then each named one.
std::vector<JobCost> costs_of(const Setup& setup, const RankedQueue& queue, std::uint32_t row);

}  // namespace priority::inline analysis
