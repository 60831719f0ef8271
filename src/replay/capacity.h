// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>

#include "replay/inputs/inputs.h"
#include "replay/outcome.h"

namespace priority::replay {

/// Replays each of `outcomes` again on a machine that is 2% larger and on one 2% smaller, to fill
/// in its `resized`. No replay knows the capacity more exactly, and on a full machine a few nodes
/// move waits far more than seeds do. It does nothing on a machine too small to change by so
/// little, and leaves out the smaller one if a job would not fit on it.
///
/// The outcomes' workloads must be those of `inputs`.
void try_resized_machines(const ReplayInputs& inputs, std::span<ReplayOutcome> outcomes,
                          const ReplayPlan& plan);

/// How each of the two machines is replayed: with half the runs, since only their means count.
ReplayPlan plan_for_resized(ReplayPlan plan);

}  // namespace priority::replay
