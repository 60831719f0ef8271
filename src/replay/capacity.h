// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>

#include "replay/inputs/inputs.h"
#include "replay/outcome.h"

namespace priority::replay {

/// Replays each of `outcomes` again on a machine that is 2% larger, to fill in its `on_larger`. No
/// replay knows the capacity more exactly, and on a full machine a few nodes move waits far more
/// than seeds do. It does nothing on a machine too small to grow by so little.
///
/// The outcomes' workloads must be those of `inputs`.
void try_larger_machine(const ReplayInputs& inputs, std::span<ReplayOutcome> outcomes,
                        ReplayPlan plan);

}  // namespace priority::replay
