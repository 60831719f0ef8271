// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "priority/result.h"

namespace priority::inline io {

inline constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";

inline bool has_utf16_mark(std::string_view bytes) {
  return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
}

/// Turns another encoding into UTF-8, a piece at a time.
class Decoder {
 public:
  /// `encoding` is iconv's name for it. An error is as for decode_text().
  static Result<Decoder> from(const char* encoding);

  /// Returns how many of `bytes` it took: all but a character that is cut off at their end.
  std::size_t append(std::string_view bytes, std::string& text);

 private:
  std::shared_ptr<void> converter_;
};

/// `bytes` as UTF-8 with no byte order mark. They may be UTF-8, UTF-16 or Latin-1.
/// The result points into `bytes`, or into `storage` if they had to be converted.
/// An error says what the file is instead, as in "is not text".
Result<std::string_view> decode_text(std::string_view bytes, std::string& storage);

}  // namespace priority::inline io
