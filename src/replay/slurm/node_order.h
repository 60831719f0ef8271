// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "priority/result.h"
#include "site/node_set.h"

namespace priority::replay {

using site::NodeSet;

/// All nodes, sorted by a time that changes for only a few of them at once.
class NodeOrder {
 public:
  /// Does nothing if it was last called with this `version`.
  template <class TimeOf>
  void update(std::uint64_t version, std::size_t nodes, const TimeOf& time_of) {
    if (version == version_ && !entries_.empty()) return;
    version_ = version;
    while (entries_.size() < nodes)
      entries_.push_back({-1, static_cast<std::uint32_t>(entries_.size())});
    const auto moved =
        std::stable_partition(entries_.begin(), entries_.end(),
                              [&](const Entry& each) { return each.time == time_of(each.node); });
    for (auto each = moved; each != entries_.end(); ++each) each->time = time_of(each->node);
    const auto sooner = [](const Entry& a, const Entry& b) { return a.time < b.time; };
    std::sort(moved, entries_.end(), sooner);
    std::inplace_merge(entries_.begin(), moved, entries_.end(), sooner);
    step_ = nodes / kPrefixes + 1;
    prefixes_.resize((nodes + step_ - 1) / step_, NodeSet(nodes));
    prefixes_[0].clear();
    for (std::size_t i = 0; i < prefixes_.size(); ++i) {
      if (i > 0) prefixes_[i] = prefixes_[i - 1];
      for (std::size_t at = i * step_; at < std::min((i + 1) * step_, nodes); ++at) {
        prefixes_[i].set(entries_[at].node);
      }
    }
  }

  /// The nodes up to `time`, and perhaps a few more.
  [[nodiscard]] const NodeSet& at_least_until(Time time) const {
    const auto later = std::partition_point(entries_.begin(), entries_.end(),
                                            [&](const Entry& each) { return each.time <= time; });
    return prefixes_[static_cast<std::size_t>(
                         std::max<std::ptrdiff_t>(later - entries_.begin() - 1, 0)) /
                     step_];
  }

  /// The time of the `count`th soonest of `nodes`, which must have that many.
  [[nodiscard]] Time nth_of(const NodeSet& nodes, std::uint32_t count) const {
    const auto enough =
        std::partition_point(prefixes_.begin(), prefixes_.end(),
                             [&](const NodeSet& each) { return !each.shares(nodes, count); });
    if (enough != prefixes_.begin()) count -= enough[-1].count_shared(nodes);
    const Entry* each =
        entries_.data() + static_cast<std::size_t>(enough - prefixes_.begin()) * step_;
    while ((count -= nodes.has(each->node) ? 1 : 0) > 0) ++each;
    return each->time;
  }

 private:
  static constexpr std::size_t kPrefixes = 32;
  struct Entry {
    Time time = 0;
    std::uint32_t node = 0;
  };

  std::vector<NodeSet> prefixes_;  // of the first `step_` entries, of twice as many, and so on
  std::size_t step_ = 1;
  std::vector<Entry> entries_;
  std::uint64_t version_ = 0;
};

}  // namespace priority::replay
