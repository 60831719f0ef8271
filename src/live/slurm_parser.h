// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>

#include "io/conf/verdict.h"

// libslurm's own way to find and to parse slurm.conf. Neither asks a controller or the network,
// and both give nothing in a build without libslurm.
namespace priority::inline live {

/// The file that Slurm's commands read: SLURM_CONF, the place that libslurm was built with, or
/// slurmd's copy on a configless cluster. Nothing if they would have to fetch one.
std::optional<std::string> slurms_own_conf();

/// Has Slurm parse the file that `conf` was read from.
std::optional<SlurmOpinion> ask_slurms_parser(const SlurmConf& conf);

}  // namespace priority::inline live
