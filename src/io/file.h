// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "priority/result.h"

namespace priority::inline io {

/// Whether to wait for a pipe or a device, and to take `-` as standard input.
enum class Streams : std::uint8_t { kRefuse, kAllow };

/// The whole file, unless it has over `limit` bytes. An error starts with the path.
Result<std::string> read_file(const std::string& path, std::size_t limit,
                              Streams streams = Streams::kRefuse);

/// "over the limit of 64 MiB"
std::string over_limit(std::size_t limit);

}  // namespace priority::inline io
