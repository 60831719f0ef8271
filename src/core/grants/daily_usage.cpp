// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/daily_usage.h"

#include <algorithm>

#include "core/usage/rounding.h"

namespace priority {

double& DailyUsage::cell(const Key& key, std::uint32_t id) {
  std::shared_ptr<Cells>& day = days_[key];
  if (day.use_count() != 1) day = std::make_shared<Cells>(day ? *day : Cells());
  const auto found = std::ranges::lower_bound(day->ids, id);
  const auto at = found - day->ids.begin();
  if (found == day->ids.end() || *found != id) {
    // A day is kept for good, so it gets little room to spare.
    const std::size_t size = day->ids.size();
    if (size == day->ids.capacity()) {
      day->ids.reserve(size + size / 16 + 4);
      day->amounts.reserve(day->ids.capacity());
    }
    day->ids.insert(day->ids.begin() + at, id);
    day->amounts.insert(day->amounts.begin() + at, 0);
  }
  return day->amounts[at];
}

void DailyUsage::add(const Key& key, std::uint32_t id, double amount) {
  if (amount == 0) return;
  double& usage = cell(key, id);
  usage = corrected(usage, amount, 1e-11);
}

void DailyUsage::set(const Key& key, Cells cells) {
  if (!days_.contains(key)) {
    cells.ids.shrink_to_fit();
    days_[key] = std::make_shared<Cells>(std::move(cells));
    return;
  }
  for (std::size_t at = 0; at < cells.ids.size(); ++at)
    cell(key, cells.ids[at]) = cells.amounts[at];
}

void DailyUsage::flow(const Key& key, std::uint32_t id, double rate, int sign) {
  auto& flows = flows_[key];
  Flow& sum = flows[id];
  sum.rate = corrected(sum.rate, sign * rate, 1e-14);
  if ((sum.jobs += sign) <= 0) flows.erase(id);
  if (flows.empty()) flows_.erase(key);
}

void DailyUsage::advance(Time seconds) {
  for (const auto& [key, flows] : flows_) {
    for (const auto& [id, sum] : flows) add(key, id, sum.rate * static_cast<double>(seconds));
  }
}

Day DailyUsage::first_flowing() const {
  Day first = kLastDay;
  for (const auto& [key, flows] : flows_) first = std::min(first, key.day);
  return first;
}

bool DailyUsage::has(const std::string& ledger) const {
  const auto next = days_.lower_bound({ledger, Holder::kAssociation, kFirstDay});
  return next != days_.end() && next->first.ledger == ledger;
}

void DailyUsage::remember(const std::vector<Association>& associations) {
  std::shared_ptr<Known> changed;
  for (const Association& each : associations) {
    const auto old = known_->find(each.id);
    if (old != known_->end() && old->second.parent == each.parent &&
        old->second.account == each.account && old->second.user == each.user) {
      continue;
    }
    if (!changed) changed = std::make_shared<Known>(*known_);
    (*changed)[each.id] = each;
  }
  if (changed) known_ = std::move(changed);
}

}  // namespace priority
