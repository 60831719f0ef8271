// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <vector>

#include "priority/id_index.h"

namespace priority::replay {

/// Waiting jobs whose order among themselves never changes. It finds the next that is short
/// enough to backfill in logarithmic time.
class Lane {
 public:
  struct Slot {
    std::uint32_t job = 0;
    std::uint32_t priority = 0;
    std::uint32_t epoch = 0;  ///< the recalculation that `priority` is from
  };

  /// This may renumber the slots.
  void append(const Slot& slot, std::uint32_t plan);
  void remove(std::uint32_t at) { set_plan(at, kNoIndex); }

  /// The first slot from `from` on whose plan is at most `longest`, or kNoIndex.
  [[nodiscard]] std::uint32_t seek(std::uint32_t from, std::uint32_t longest) const {
    if (from >= slots_.size() || shortest() > longest) return kNoIndex;
    std::size_t at = width() + from;
    while (plans_[at] > longest) {
      while (at % 2 == 1) at /= 2;
      if (at == 0) return kNoIndex;
      ++at;
    }
    while (at < width()) at = plans_[2 * at] <= longest ? 2 * at : 2 * at + 1;
    return static_cast<std::uint32_t>(at - width());
  }

  [[nodiscard]] bool empty() const { return plans_.empty() || shortest() == kNoIndex; }
  [[nodiscard]] std::uint32_t plan(std::uint32_t at) const { return plans_[width() + at]; }
  Slot& operator[](std::uint32_t at) { return slots_[at]; }
  /// The last that was appended, though it may have been removed since.
  Slot& back() { return slots_.back(); }

 private:
  [[nodiscard]] std::size_t width() const { return plans_.size() / 2; }
  [[nodiscard]] std::uint32_t shortest() const { return plans_[1]; }
  void set_plan(std::size_t at, std::uint32_t plan);

  std::vector<Slot> slots_;
  // A binary tree of minima from index 1, with the slots' plans as its leaves; kNoIndex for none.
  std::vector<std::uint32_t> plans_;
};

}  // namespace priority::replay
