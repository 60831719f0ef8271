// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "analysis/setup/setup.h"
#include "analysis/usage/adjust.h"

// What a change to usage needs to know of the running cluster.
namespace priority::inline analysis {

/// From a file, or from the folder that `spolicy collect` wrote. It has only this cluster's jobs.
Result<Trace> read_recorded_trace(std::string path, const std::string& cluster);

/// The saved usage under the policy in force. An error if that cannot be read whole.
Result<UsageBooks> books_of(const Setup& setup, SavedState saved);

/// Names the GrpTRESMins budgets over the account that the adjustment leaves as they are.
std::vector<std::string> budget_hints(const LiveView& view, const Adjustment& adjustment);

}  // namespace priority::inline analysis
