// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "io/conf/slurm_conf.h"
#include "replay/inputs/request.h"
#include "replay/workload.h"

namespace priority::replay {

/// Fills in the nodes, partitions and cluster of `site`: from --cpus, else from `conf`, else from
/// the trace's header. `conf` gains the trace's partitions if it has no nodes for its own.
Result<void> describe_machine(const ReplayRequest& options, SlurmConf& conf, const Trace& trace,
                              ReplaySetup& site);

/// After describe_machine(): gives `conf` the nodes and memberships that the model of slurmctld
/// needs, where `site` is one machine that all partitions share.
Result<void> divide_into_nodes(const ReplayRequest& options, const ReplaySetup& site,
                               SlurmConf& conf);

}  // namespace priority::replay
