// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "replay/replay.h"

namespace priority::replay {

/// replay() with the model of slurmctld: nodes, both schedulers and their timers, limits and
/// preemption.
Schedule replay_slurm(const Workload& workload, std::shared_ptr<const Policy> policy,
                      const ReplayOptions& options);

}  // namespace priority::replay
