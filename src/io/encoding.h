// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

#include "priority/result.h"

namespace priority {

inline constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";

/// `bytes` as UTF-8 with no byte order mark. They may be UTF-8, UTF-16 or Latin-1.
/// The result points into `bytes`, or into `storage` if they had to be converted.
/// An error says what the file is instead, as in "is not text".
Result<std::string_view> decode_text(std::string_view bytes, std::string& storage);

}  // namespace priority
