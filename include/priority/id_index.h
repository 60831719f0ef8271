// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <vector>

namespace priority {

inline constexpr std::uint32_t kNoIndex = 0xffffffff;

/// Maps ids to positions, several times faster than std::unordered_map: scoring does this for
/// every job. Slurm hands out ids in runs, so neighbours stay in one cache line.
class IdIndex {
 public:
  [[nodiscard]] std::uint32_t find(std::uint32_t id) const { return slots_[probe(id)].index; }

  /// Gives `id` the position `index` unless it has one. Returns the position that it has now.
  std::uint32_t insert(std::uint32_t id, std::uint32_t index) {
    if (2 * (count_ + 1) > slots_.size()) reserve(count_ + 1);
    Slot& slot = slots_[probe(id)];
    if (slot.index == kNoIndex) {
      slot = {id, index};
      ++count_;
    }
    return slot.index;
  }

  void reserve(std::size_t count) {
    std::size_t size = slots_.size();
    while (size < 2 * count) size *= 2;
    if (size == slots_.size()) return;
    std::vector<Slot> old(size);
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.index != kNoIndex) slots_[probe(slot.id)] = slot;
    }
  }

  /// Where find() looks first, to prefetch.
  [[nodiscard]] const void* slot(std::uint32_t id) const {
    return &slots_[id & (slots_.size() - 1)];
  }

  /// Where it starts in memory, to prefetch.
  [[nodiscard]] const void* table() const { return slots_.data(); }

 private:
  struct Slot {
    std::uint32_t id = 0;
    std::uint32_t index = kNoIndex;
  };

  // On a collision the step depends on the whole id, so that two runs do not pile up.
  [[nodiscard]] std::size_t probe(std::uint32_t id) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = id & mask;
    while (slots_[at].index != kNoIndex && slots_[at].id != id) {
      at = (at + ((id * 0x9e3779b97f4a7c15ULL) >> 32U | 1U)) & mask;
    }
    return at;
  }

  std::vector<Slot> slots_ = std::vector<Slot>(8);
  std::size_t count_ = 0;
};

}  // namespace priority
