// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <cstdint>

namespace priority::plugin {

/// Starts loading the byte at `offset` in `record`. That may be null or freed: nothing is read.
///
/// Slurm's records lie all over the heap, so a walk spends nearly all its time waiting for memory,
/// unless it asks for each record a few steps before it needs it.
[[gnu::always_inline]] inline void prefetch(const void* record, std::size_t offset = 0) {
  constexpr int kSecondLevel = 1;  // that cache can wait for more lines at once than the first
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(record) + offset), 0,
      kSecondLevel);
  // Without a side effect, GCC drops calls to functions that do nothing but prefetch.
  asm volatile("");
}

/// The same for every cache line that holds one of the given offsets, whatever the alignment.
template <std::size_t... kOffsets>
[[gnu::always_inline]] inline void prefetch_fields(const void* record) {
  (prefetch(record, kOffsets), ...);
}

/// The same for the first `size` bytes.
[[gnu::always_inline]] inline void prefetch_bytes(const void* record, std::size_t size) {
  constexpr std::size_t kLine = 64;
  for (std::size_t offset = 0; offset < size; offset += kLine) prefetch(record, offset);
  prefetch(record, size - 1);
}

/// Reads fields for nothing. A busy processor drops prefetches, but never a read; so where the
/// memory is known to be valid, a short loop of these is the surer way to fetch it.
template <class... Fields>
[[gnu::always_inline]] inline void touch(const Fields&... fields) {
  (static_cast<void>(*static_cast<const volatile Fields*>(&fields)), ...);
}

/// How many steps ahead to ask.
inline constexpr std::size_t kLookAhead = 8;

}  // namespace priority::plugin
