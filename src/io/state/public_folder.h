// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "priority/result.h"

// Files in a folder that others can reach. None of this follows a symbolic link, either in the
// folder or as the folder.
namespace priority::inline io {

/// Replaces a file with one that all may read or, if a `reader` is given, only that uid and we.
/// It fails, with nothing written, where the file system cannot keep to that.
Result<void> publish_file(const std::string& folder, std::string_view name, std::string_view bytes,
                          std::optional<std::uint32_t> reader = std::nullopt);

/// Makes a folder that others can open files in, but not list.
Result<void> make_unlisted_folder(const std::string& folder);

/// Removes the files whose names are not wanted.
void keep_only(const std::string& folder, const std::function<bool(std::string_view)>& wanted);

}  // namespace priority::inline io
