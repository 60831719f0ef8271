// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "analysis/setup/setup.h"

// Names in a policy's formulas and tables that no job can have. Both add to `conf.warnings`.
namespace priority::cli {

/// Against the partitions in `conf`, if that is a whole configuration.
void advise_on_partition_names(const Policy& policy, SlurmConf& conf);

/// The rest, for the wanted settings, against the running cluster.
void advise_on_names(const Setup& setup, SlurmConf& conf);

/// A sentence for each row of the wanted tables that no job can match, up to ten for a table.
std::vector<std::string> stray_rows(const Setup& setup);

}  // namespace priority::cli
