// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/time_map.h"

#include <algorithm>

namespace priority::replay {

void TimeMap::reset(Time begin, Time end) {
  slots_.assign(1, {begin, 0});
  sets_[0].clear();
  end_ = end;
}

std::size_t TimeMap::slot_at(Time time) const {
  if (time >= end_) return slots_.size();
  const auto after = std::upper_bound(slots_.begin() + 1, slots_.end(), time,
                                      [](Time at, const Slot& slot) { return at < slot.begin; });
  return static_cast<std::size_t>(after - slots_.begin()) - 1;
}

std::size_t TimeMap::split_at(Time time) {
  const std::size_t at = slot_at(time);
  if (at == slots_.size() || slots_[at].begin >= time) return at;
  const auto copy = static_cast<std::uint32_t>(slots_.size());
  if (copy == sets_.size()) sets_.emplace_back();
  sets_[copy] = sets_[slots_[at].reserved];
  slots_.insert(slots_.begin() + static_cast<std::ptrdiff_t>(at) + 1, {time, copy});
  return at + 1;
}

void TimeMap::reserve(std::span<const std::uint32_t> nodes, Time from, Time until) {
  const std::size_t first = split_at(from);
  const std::size_t last = split_at(until);
  next_.clear();
  for (const std::uint32_t node : nodes) next_.set(node);
  for (std::size_t at = first; at < last; ++at) sets_[slots_[at].reserved] |= next_;
}

bool TimeMap::overlaps(std::span<const std::uint32_t> nodes, Time from, Time until) const {
  for (std::size_t at = slot_at(from); at < slots_.size() && slots_[at].begin < until; ++at) {
    const NodeSet& reserved = sets_[slots_[at].reserved];
    if (std::any_of(nodes.begin(), nodes.end(), [&](auto node) { return reserved.has(node); })) {
      return true;
    }
  }
  return false;
}

bool TimeMap::keep_free(NodeSet& nodes, Time from, Time until, std::uint32_t wanted) const {
  for (std::size_t at = slot_at(from); at < slots_.size() && slots_[at].begin <= until; ++at) {
    if (!(nodes -= sets_[slots_[at].reserved]).holds(wanted)) return false;
  }
  return nodes.holds(wanted);
}

Time TimeMap::next_opening(const NodeSet& partition, Time from, Time until) {
  next_.clear();  // the partition's nodes that are lost so far
  for (std::size_t at = slot_at(from); at + 1 < slots_.size(); ++at) {
    (next_ |= sets_[slots_[at].reserved]) &= partition;
    if (!sets_[slots_[at + 1].reserved].includes(next_)) return slots_[at + 1].begin;
    if (slots_[at].begin > until) break;
  }
  return 0;
}

}  // namespace priority::replay
