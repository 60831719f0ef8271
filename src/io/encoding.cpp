// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/encoding.h"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>

namespace priority::inline io {
namespace {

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

Result<Decoder> Decoder::from(const char* encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    return failure(std::string("is in ") + encoding +
                   ", which this system cannot convert; save it as UTF-8");
  }
  Decoder decoder;
  decoder.converter_.reset(opened, iconv_close);
  return decoder;
}

std::size_t Decoder::append(std::string_view bytes, std::string& text) {
  char* in = const_cast<char*>(bytes.data());
  std::size_t left = bytes.size();
  std::array<char, 16384> buffer{};
  for (int error = 0; left > 0 && error != EINVAL;) {
    char* out = buffer.data();
    std::size_t room = buffer.size();
    errno = 0;
    iconv(converter_.get(), &in, &left, &out, &room);
    error = errno;
    text.append(buffer.data(), out);
    if (error != EILSEQ) continue;
    if (left < 2) break;
    // Half of a UTF-16 pair, as where a name was cut short.
    text += "\xef\xbf\xbd";
    in += 2;
    left -= 2;
  }
  return bytes.size() - left;
}

Result<std::string_view> decode_text(std::string_view bytes, std::string& storage) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xd0\xcf\x11\xe0")) {
    return failure("is a workbook or an archive, not text; save it as CSV");
  }
  storage.clear();
  std::string_view text = bytes;
  const bool utf16 = has_utf16_mark(bytes);
  if (utf16 && bytes.size() % 2 != 0) return failure("is UTF-16 that ends in half a character");
  if (utf16 || (!bytes.starts_with(kUtf8Mark) && !shaped_like_utf8(bytes))) {
    auto decoder = Decoder::from(utf16 ? "UTF-16" : "ISO-8859-1");
    if (!decoder) return failure(decoder.error());
    decoder->append(bytes, storage);
    text = storage;
  }
  while (text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());
  if (text.find('\0') != std::string_view::npos) {
    return failure("holds NUL bytes, so it is not text; save it as UTF-8");
  }
  return text;
}

}  // namespace priority::inline io
