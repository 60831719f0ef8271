// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>
#include <string>

#include "cli/status/health.h"

namespace priority::cli {

/// Asks the controller, looks at its files, and judges. While the plugin is starting or reading its
/// settings, it waits a few seconds for that. `conf` and `overrides` go on top of this host's
/// slurm.conf; an error is about them.
tl::expected<Health, std::vector<Finding>> examine_health(const std::string& conf,
                                                          std::span<const std::string> overrides);

}  // namespace priority::cli
