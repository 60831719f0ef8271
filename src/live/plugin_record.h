// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "io/state/plugin_status.h"

namespace priority::inline live {

/// What StateSaveLocation shows of the priority plugin in one run of the controller. Slurm itself
/// only names the plugin that slurm.conf asks for, which before 23.11 need not be the one loaded.
struct PluginRecord {
  enum class Plugin : std::uint8_t {
    kOutOfSight,  ///< the folder is not the controller's, or not for this user to read
    kOurs,
    kOther,   ///< another one has recalculated
    kSilent,  ///< none has written anything: another one, or ours while it starts
  };

  Plugin plugin = Plugin::kOutOfSight;
  // Only ever of that run.
  std::optional<PluginStatus> status;
  std::optional<Pulse> pulse;
  Time recalculated = 0;  ///< by whichever plugin; 0 if unknown
};

/// `booted` is the run's BOOT_TIME.
PluginRecord read_plugin_record(const std::string& folder, Time booted);

/// Whether the run's process is there; unknown if it is on another host.
std::optional<bool> is_alive(const ControllerRun& run);

/// Why the folder's owner cannot write a file in it, or nothing.
std::string why_unwritable(const std::string& folder);

}  // namespace priority::inline live
