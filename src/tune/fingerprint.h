// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>
#include <string>

#include "replay/outcome.h"
#include "tune/search.h"

namespace priority {

/// Names everything, but the values of `ranges`, that a trial's figures depend on.
///
/// What it was in release 1.0.0 it must stay, for the input that that release took: so anything new
/// goes into it only when it is in use.
std::string fingerprint(const Workload& workload, std::span<const Range> ranges,
                        const ReplayPlan& plan);

}  // namespace priority
