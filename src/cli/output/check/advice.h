// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "analysis/setup/setup.h"

// What is legal but unwise. Each function adds to `conf.warnings`.
namespace priority::cli {

/// From the settings alone.
void advise_on_settings(const Policy& policy, SlurmConf& conf);

/// From the setup's settings, against the cluster's names and its queue.
void advise_on_cluster(const Setup& setup, SlurmConf& conf, Caveats& caveats);

}  // namespace priority::cli
