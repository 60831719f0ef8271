// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "replay/slurm/node_choice.h"
#include "replay/slurm/occupancy.h"

namespace priority::replay {

/// Orders running jobs for preemption, the lowest first.
using VictimOrder = std::function<std::uint64_t(std::uint32_t job)>;

/// The jobs to preempt so that `demand` fits in `scope`, which must be possible.
///
/// As in Slurm, jobs are taken away in order until it fits. Then that is tried again, with the last
/// of them first and those on the chosen nodes next, which spares jobs that made no difference.
std::vector<std::uint32_t> choose_victims(const SlurmModel& model, const Occupancy& occupancy,
                                          const SlurmModel::Demand& demand, const NodeSet& scope,
                                          const VictimOrder& order, NodeChooser& chooser);

}  // namespace priority::replay
