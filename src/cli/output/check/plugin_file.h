// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "analysis/caveats.h"
#include "io/conf/slurm_conf.h"

namespace priority::cli {

/// Whether the installed Slurm will find a priority_custom.so that was built for it, if `conf` is a
/// whole slurm.conf that asks for one. If not, `conf` gets an error, or on a host without slurmctld
/// a warning. It gets neither on a host without Slurm. `path` is the value of PATH, or null.
void check_plugin_file(const char* path, SlurmConf& conf, Caveats& caveats);

}  // namespace priority::cli
