// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>

#include "analysis/blockers/blocker.h"

// Whom a partition or a reservation lets in.
namespace priority::inline analysis {

/// The rule of the row's partition that is against its job. It is looked for only where Slurm's
/// reason cannot tell: a quoted job has none, and a job with several partitions has one for all.
std::optional<Blocker> partition_objection(const LiveView& view, std::uint32_t row);

/// By its lists of users and accounts, as far as the accounts can be seen.
bool admits(const LiveView& view, const site::Reservation& reservation, const LiveJob& job);

}  // namespace priority::inline analysis
