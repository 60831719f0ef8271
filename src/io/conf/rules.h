// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <vector>

#include "io/conf/slurm_conf.h"

namespace priority::inline io {

/// What Slurm refuses in the words of nodes, partitions and scheduling, and in their combinations.
/// It leaves out what is in `conf.errors` or `conf.needs` after reading. `conf` must have a text.
std::vector<Finding> broken_rules(const SlurmConf& conf, std::optional<SlurmRelease> release);

/// Every release refuses to track a GPU or a licence without slurmdbd.
std::optional<Finding> tres_without_database(const SlurmConf& conf);

}  // namespace priority::inline io
