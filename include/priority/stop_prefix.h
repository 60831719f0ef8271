// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string_view>

namespace priority {

/// Starts the reason that squeue shows for a job that the policy stops.
inline constexpr std::string_view kStopPrefix = "Policy: ";

}  // namespace priority
