// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/state/checksum.h"

#include <array>

namespace priority::inline io {
namespace {

constexpr std::size_t kStride = 16;

// Table k gives the effect of a byte that has k more after it, so a stride needs no long chain.
constexpr auto kTables = [] {
  std::array<std::array<std::uint32_t, 256>, kStride> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * 0xedb88320U);
      table[byte] = crc;
    }
  }
  return tables;
}();

}  // namespace

std::uint32_t crc32(std::string_view bytes, std::uint32_t before) {
  std::uint32_t crc = ~before;
  for (; bytes.size() >= kStride; bytes.remove_prefix(kStride)) {
    std::uint32_t next = 0;
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kStride; ++i) {
      const std::uint32_t carried = i < sizeof(crc) ? crc >> (8 * i) : 0;
      next ^= kTables[kStride - 1 - i][(static_cast<unsigned char>(bytes[i]) ^ carried) & 0xffU];
    }
    crc = next;
  }
  for (const char byte : bytes) {
    crc = (crc >> 8U) ^ kTables[0][(crc ^ static_cast<unsigned char>(byte)) & 0xffU];
  }
  return ~crc;
}

}  // namespace priority::inline io
