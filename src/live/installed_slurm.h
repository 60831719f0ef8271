// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "priority/result.h"

// The Slurm on this host's disk, which on upgrade day is neither the one that runs nor the one
// that spolicy was built for. Versions are as Slurm packs them: 0x160508 is 22.05.8.
namespace priority::inline live {

struct InstalledSlurm {
  std::string controller;                ///< slurmctld's path; empty on a host without one
  std::optional<std::uint32_t> version;  ///< what that says of itself
  std::string plugin_dir;                ///< PluginDir's default; empty if it was not found
};

/// Looks in the folders of `path`, a value of PATH, and in the sbin beside each.
InstalledSlurm find_installed_slurm(std::string_view path);

/// The Slurm version that a plugin was built for. It loads the plugin in a child process.
Result<std::uint32_t> read_plugin_version(const InstalledSlurm& slurm, const std::string& file);

std::string format_slurm_version(std::uint32_t version);

}  // namespace priority::inline live
