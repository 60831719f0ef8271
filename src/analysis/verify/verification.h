// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "analysis/setup/setup.h"
#include "analysis/verify/difference.h"

namespace priority::inline analysis {

/// Reads the cluster once more, a moment later.
using ReadAgain = std::function<Result<LiveView>()>;

struct Verification {
  std::size_t compared = 0;             ///< jobs
  std::size_t differing = 0;            ///< jobs with a difference that counts
  std::size_t unexplained = 0;          ///< those of them with one of no known cause
  std::vector<Difference> differences;  ///< in the order of the first reading's rows
  std::vector<std::string> skipped_columns;
};

/// Compares sprio's columns with those of `setup`. It reads again
/// only for a difference with no known cause, which counts if it stands then too. `jobs` are from
/// its view; none means all.
Result<Verification> verify(const Setup& setup, const ReadAgain& again,
                            std::span<const LiveJob* const> jobs = {});

/// Fills in Difference::places, unless ranks cannot be seen.
void count_places(const Setup& setup, std::vector<Difference>& differences);

}  // namespace priority::inline analysis
