// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string_view>

namespace priority::inline io {

/// The CRC-32 of zlib and gzip. Our own, so that slurmctld need not load zlib.
/// To carry on from earlier bytes, give theirs as `before`.
std::uint32_t crc32(std::string_view bytes, std::uint32_t before = 0);

}  // namespace priority::inline io
