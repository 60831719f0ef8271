// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>

#include "analysis/blockers/blocker.h"

namespace priority::inline analysis {

/// The limit as the blocker of `row`, with the jobs that fill it and the time at which it has room.
/// `running` has the rows of all running jobs, and `settings` say how a budget refills.
Blocker outlook_of(const LiveView& view, const Settings& settings, const LimitUse& use,
                   std::uint32_t row, std::span<const std::uint32_t> running);

}  // namespace priority::inline analysis
