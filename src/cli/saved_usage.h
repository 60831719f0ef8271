// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "io/state/state_file.h"
#include "live/view.h"

namespace priority::cli {

struct SavedUsage {
  std::string folder;
  UsageState usage;
};

/// The plugin's usage, to be read. With `fresh`, a controller that is up first saves all up to now.
/// With no `view`, `conf` or else this host's slurm.conf says where the state is.
Result<SavedUsage> read_usage(const LiveView* view, const std::string& conf, bool fresh);

}  // namespace priority::cli
