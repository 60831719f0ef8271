// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <cstdint>

namespace priority::plugin {

inline constexpr std::size_t kCacheLine = 64;

/// The second level can wait for more lines at once; the first is for what is needed next.
enum class Cache : std::uint8_t { kSecond = 1, kFirst = 3 };

/// Starts loading the byte at `offset` in `record`. That may be null or freed: nothing is read.
///
/// Slurm's records lie all over the heap, so a walk spends nearly all its time waiting for memory,
/// unless it asks for each record a few steps before it needs it.
template <Cache kInto = Cache::kSecond>
[[gnu::always_inline]] inline void prefetch(const void* record, std::size_t offset = 0) {
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(record) + offset), 0,
      static_cast<int>(kInto));
  // Without a side effect, GCC drops calls to functions that do nothing but prefetch.
  asm volatile("");
}

/// The same for each of the given offsets.
template <Cache kInto, std::size_t... kOffsets>
[[gnu::always_inline]] inline void prefetch_fields(const void* record) {
  (prefetch<kInto>(record, kOffsets), ...);
}

/// The same for the first `size` bytes.
[[gnu::always_inline]] inline void prefetch_bytes(const void* record, std::size_t size) {
  for (std::size_t offset = 0; offset < size; offset += kCacheLine) prefetch(record, offset);
  prefetch(record, size - 1);
}

/// How many steps ahead to ask.
inline constexpr std::size_t kLookAhead = 8;

}  // namespace priority::plugin
