// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "priority/result.h"

// The files in StateSaveLocation through which `spolicy usage` reaches the plugin. Whoever can put
// a file there could change usage, so both ends check who can.
namespace priority::inline control {

inline constexpr std::string_view kRequestName = "priority_custom_request";
inline constexpr std::string_view kAnswerName = "priority_custom_answer";

/// An error unless only root and the folder's owner can write in it.
Result<void> check_folder_is_private(const std::string& folder);

/// For the plugin: removes the request and gives its bytes; nothing if there is none. One that
/// neither root nor this process's user can be sure to have written is an error.
std::optional<Result<std::string>> take_request(const std::string& folder);

/// For spolicy: writes a file that only the folder's owner can read. The folder must be no link.
Result<void> give_file(const std::string& folder, std::string_view name, std::string_view bytes);

/// For spolicy: puts a request there, whole.
Result<void> place_request(const std::string& folder, std::string_view bytes);

/// Returns false if the plugin has taken it. Of the two, only one can remove the file.
bool withdraw_request(const std::string& folder);

}  // namespace priority::inline control
