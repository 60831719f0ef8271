// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

#include "priority/settings.h"

namespace priority::inline io {

/// A path that a policy gives. A relative one starts at `conf_folder`, which ends in a slash or is
/// empty. An empty path stays empty.
std::string policy_path(const std::string& given, const std::string& conf_folder);

/// Where the policy file is; empty if the settings name none.
std::string policy_file_path(const Settings& settings, const std::string& conf_folder);

/// A policy file as UTF-8, however an editor saved it. An error starts with the path.
Result<std::string> read_policy_text(const std::string& path);
Result<std::string> decode_policy_text(std::string_view bytes, const std::string& path);

/// Sets Settings::policy_text and Settings::policy_fault.
void set_policy_text(Settings& settings, const Result<std::string>& text);

}  // namespace priority::inline io
