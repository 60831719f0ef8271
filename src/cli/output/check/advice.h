// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "analysis/live_comparison.h"

// What is legal but unwise. Each function adds to `conf.warnings`.
namespace priority {

/// From the settings alone.
void advise_on_settings(const Policy& policy, SlurmConf& conf);

/// From the comparison's wanted settings, against the cluster's names and its queue.
void advise_on_cluster(const LiveComparison& comparison, SlurmConf& conf, Caveats& caveats);

}  // namespace priority
