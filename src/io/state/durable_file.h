// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "priority/result.h"

// Writing files so that they outlast a crash. Only their owner may read them. An error starts with
// "cannot save" and the path.
namespace priority::inline io {

/// Replaces a file so that a crash leaves the old contents or the new, whole.
/// With `keep_previous`, the old contents stay as PATH.old.
Result<void> replace_file(const std::string& path, std::string_view bytes,
                          bool keep_previous = false);

/// Adds to a file, which must be `size` bytes long. A crash can leave any part of the addition.
Result<void> append_to_file(const std::string& path, std::size_t size, std::string_view bytes);

/// Makes `bytes` all that follows `offset` in a file, which is made if need be.
Result<void> write_from(const std::string& path, std::size_t offset, std::string_view bytes);

/// Writes over a small file where it lies, which works on a full disk too. A crash can leave a mix.
Result<void> overwrite_file(const std::string& path, std::string_view bytes);

/// Returns 0 or an errno.
int write_all(int descriptor, std::string_view bytes);

/// Makes the renames in a folder last.
void sync_folder(const std::string& folder);

/// Nothing if there is no such file.
std::optional<std::size_t> file_size(const std::string& path);

}  // namespace priority::inline io
