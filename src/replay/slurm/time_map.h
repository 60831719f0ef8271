// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "priority/result.h"
#include "site/node_set.h"

namespace priority::replay {

using site::NodeSet;

/// Backfill's plan: which nodes are reserved for waiting jobs, in each slot of its window.
class TimeMap {
 public:
  explicit TimeMap(std::size_t nodes) : sets_{NodeSet(nodes)}, next_(nodes) {}

  /// Starts a new plan for [begin, end).
  void reset(Time begin, Time end);
  [[nodiscard]] std::size_t slots() const { return slots_.size(); }

  void reserve(std::span<const std::uint32_t> nodes, Time from, Time until);
  [[nodiscard]] bool overlaps(std::span<const std::uint32_t> nodes, Time from, Time until) const;

  /// Drops from `nodes` those that are reserved at some time in [from, until], or enough of them
  /// to show that fewer than `wanted` remain. Returns whether that many do.
  bool keep_free(NodeSet& nodes, Time from, Time until, std::uint32_t wanted) const;

  /// The first time after `from` at which a start could have nodes of `partition` that a run over
  /// [from, until] cannot; 0 if none comes up before `until`.
  Time next_opening(const NodeSet& partition, Time from, Time until);

 private:
  struct Slot {
    Time begin = 0;
    std::uint32_t reserved = 0;  // in `sets_`
  };

  /// The slot that holds `time`, or slots() if that is past the end.
  [[nodiscard]] std::size_t slot_at(Time time) const;
  std::size_t split_at(Time time);

  std::vector<Slot> slots_;
  Time end_ = 0;
  std::vector<NodeSet> sets_;  // the first slots(); the rest keep their memory
  NodeSet next_;
};

}  // namespace priority::replay
