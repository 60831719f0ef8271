// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>

#include "cli/output/explain/job_remarks.h"

namespace priority::cli {

/// Why a row that nothing stops is where it is, to follow the job's name: "waits for its turn
/// behind 2 jobs in main, mainly because...". `ahead` is null if the ranks cannot be seen.
std::string turn_words(const Setup& setup, const RankedQueue& queue, std::uint32_t row,
                       const JobsAhead* ahead);

}  // namespace priority::cli
