// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "io/conf/slurm_conf.h"
#include "io/conf/topology_conf.h"
#include "site/files/account_rules.h"

namespace priority {

/// What the model of slurmctld needs of a site, beyond Site.
struct SlurmSite {
  SlurmConf conf;  ///< it has nodes, and the partitions of Site::cluster in their order
  LeafSwitches leaves;
  std::vector<AccountRules> association_rules;  ///< by id less one; these two may be short
  std::vector<AccountRules> qos_rules;
  /// Whether preemption was on when the trace was recorded, whatever `conf` says.
  bool preempted_in_trace = false;
};

/// Whether jobs preempt others.
bool has_preemption(const SlurmConf& conf);

/// Whether slurmctld holds jobs to their limits. A fragment that does not say is taken to.
bool enforces_limits(const SlurmConf& conf);

}  // namespace priority
