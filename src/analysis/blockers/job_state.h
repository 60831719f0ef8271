// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>

#include "analysis/blockers/blocker.h"
#include "live/view.h"
#include "priority/id_index.h"

namespace priority {

/// A hold, a dependency or a begin time. `jobs` gives the position in the view of a job's id.
std::optional<Blocker> blocked_by_state(const LiveView& view, const LiveJob& job,
                                        const IdIndex& jobs);

/// A rule of the partition, the QOS or the array, which only Slurm's reason shows.
std::optional<Blocker> blocked_by_rule(const LiveView& view, std::uint32_t row);

}  // namespace priority
