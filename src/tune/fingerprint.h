// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>
#include <string>

#include "replay/outcome.h"
#include "tune/search.h"

namespace priority::tune {

/// Names everything, but the values of `ranges`, that a trial's figures depend on.
std::string fingerprint(const replay::Workload& workload, std::span<const Range> ranges,
                        const replay::ReplayPlan& plan);

}  // namespace priority::tune
