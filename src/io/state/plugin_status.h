// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/state/heartbeat.h"

namespace priority::inline io {

inline constexpr std::string_view kStatusName = "priority_custom_status";

/// What the plugin says of itself that seldom changes. It is written when it does, and at a start.
struct PluginStatus {
  ControllerRun run;
  std::string plugin_version;
  Settings given;         ///< as the controller last read them
  Settings in_force;      ///< the same, with the last accepted value for each that is wrong
  std::string rejection;  ///< why they differ; empty if they do not
  std::vector<std::string> table_faults;
  std::string publish_fault{};  ///< why `publish_dir` is not up to date
  std::vector<std::string> usage_problems{};
  std::vector<std::string> usage_warnings{};
  bool lacks_companion = false;  ///< the policy could stop jobs, and nothing asks it
};

std::string encode_status(const PluginStatus& status);
Result<PluginStatus> decode_status(std::string_view bytes);

}  // namespace priority::inline io
