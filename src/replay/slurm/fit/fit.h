// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "replay/slurm/model.h"
#include "replay/workload.h"
#include "site/site.h"

namespace priority::replay {

// The steps of fitting a workload to the model of slurmctld, in their order. Each adds to the
// workload's `notes` and `not_modelled` what it had to assume or leave out.

/// Makes one job of the runs of a job that was preempted and requeued, and gives one that was
/// cancelled the run time that it would likely have had. Whether either is preempted is then for
/// the replay to decide. Returns how long such jobs took to leave their nodes, if that shows.
std::optional<Time> rejoin_preempted(const Trace& trace, Workload& workload);

/// Finds the arrays that have a throttle or many tasks. The tasks of a throttled array all arrive
/// with its first, since it was the throttle that held them back.
void gather_arrays(const Trace& trace, Workload& workload);

/// These need Workload::kinds.
void fit_standings(const site::Site& site, Workload& workload, SlurmModel& model);
void fit_demands(const Trace& trace, const site::Site& site, Workload& workload, SlurmModel& model);
void fit_limits(const Trace& trace, const site::Site& site, Workload& workload, SlurmModel& model);

}  // namespace priority::replay
