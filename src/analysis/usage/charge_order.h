// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "priority/run.h"

namespace priority {

/// Holds charges back until their turn among the log's entries. Usage never goes below 0, so a
/// credit or a refund must meet only the usage that was there when it was made.
class ChargeOrder {
 public:
  using Charge = std::function<void(Time from, Time to)>;

  explicit ChargeOrder(std::size_t entries) : waiting_(entries + 1) {}

  /// Notes that this entry took usage from the holder. Call it in the log's order, before add().
  void cut(Holder holder, std::size_t entry, Time when) {
    auto& cuts = cuts_[{holder.kind, holder.id}];
    if (cuts.empty() || cuts.back().first != entry) cuts.emplace_back(entry, when);
  }

  [[nodiscard]] bool holds_back(Holder holder) const {
    return cuts_.contains({holder.kind, holder.id});
  }

  /// Charges it at once, unless the holder's charges are held back.
  void add(Holder holder, Time from, Time to, const Charge& charge) {
    const auto found = cuts_.find({holder.kind, holder.id});
    if (found == cuts_.end()) return charge(from, to);
    for (const auto& [entry, when] : found->second) {
      if (when <= from) continue;
      waiting_[entry].push_back({from, std::min(when, to), charge});
      if ((from = when) >= to) return;
    }
    waiting_.back().push_back({from, to, charge});
  }

  /// Charges what came just before this entry; one past the last stands for all the rest.
  void charge_before(std::size_t entry) {
    for (const Stretch& each : std::exchange(waiting_[entry], {})) each.charge(each.from, each.to);
  }

 private:
  struct Stretch {
    Time from = 0;
    Time to = 0;
    Charge charge;
  };

  std::map<std::pair<Holder::Kind, std::uint32_t>, std::vector<std::pair<std::size_t, Time>>> cuts_;
  std::vector<std::deque<Stretch>> waiting_;
};

}  // namespace priority
