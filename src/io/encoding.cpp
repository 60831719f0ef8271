// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/encoding.h"

#include <cstdint>

namespace priority {
namespace {

void append_utf8(std::uint32_t code, std::string& text) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  const unsigned more = code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3);
  text += static_cast<char>(0xff80U >> more | code >> (6 * more));
  for (unsigned i = more; i-- > 0;) text += static_cast<char>(0x80U | (code >> (6 * i) & 0x3fU));
}

void convert_utf16(std::string_view bytes, bool little_endian, std::string& text) {
  const auto unit = [&](std::size_t at) -> std::uint32_t {
    const auto first = static_cast<unsigned char>(bytes[at]);
    const auto second = static_cast<unsigned char>(bytes[at + 1]);
    return little_endian ? first + 256U * second : second + 256U * first;
  };
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    std::uint32_t code = unit(at);
    if (code >> 10U == 0x36 && at + 3 < bytes.size() && unit(at + 2) >> 10U == 0x37) {
      at += 2;
      code = 0x10000 + ((code & 0x3ffU) << 10U | (unit(at) & 0x3ffU));
    }
    append_utf8(code, text);
  }
}

bool shaped_like_utf8(std::string_view bytes) {
  int pending = 0;
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte >> 6U == 2) != (pending > 0)) return false;
    if (pending > 0) {
      --pending;
    } else if (byte >= 0xc0) {
      pending = byte < 0xe0 ? 1 : (byte < 0xf0 ? 2 : 3);
    }
  }
  return pending == 0;
}

}  // namespace

Result<std::string_view> decode_text(std::string_view bytes, std::string& storage) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xd0\xcf\x11\xe0")) {
    return failure("is a workbook or an archive, not text; save it as CSV");
  }
  storage.clear();
  std::string_view text = bytes;
  const bool little_endian = bytes.starts_with("\xff\xfe");
  if (little_endian || bytes.starts_with("\xfe\xff")) {
    if (bytes.size() % 2 != 0) return failure("is UTF-16 that ends in half a character");
    convert_utf16(bytes, little_endian, storage);
    text = storage;
  } else if (!bytes.starts_with(kUtf8Mark) && !shaped_like_utf8(bytes)) {
    for (const char c : bytes) append_utf8(static_cast<unsigned char>(c), storage);
    text = storage;
  }
  while (text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());
  if (text.find('\0') != std::string_view::npos) {
    return failure("holds NUL bytes, so it is not text; save it as UTF-8");
  }
  return text;
}

}  // namespace priority
