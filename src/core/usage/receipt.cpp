// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/receipt.h"

#include <algorithm>
#include <utility>

namespace priority {

std::optional<Price> Receipt::price_in(std::string_view ledger) const {
  const auto found = std::ranges::find(prices, ledger, &Price::ledger);
  if (found != prices.end()) return *found;
  if (ledger != kMainLedger && ledger != kQosLedger) return std::nullopt;
  return Price{std::string(ledger), rate.billing, rate.usage_factor};
}

void Receipt::set_price(Price price) {
  const auto found = std::ranges::find(prices, price.ledger, &Price::ledger);
  (found != prices.end() ? *found : prices.emplace_back()) = std::move(price);
}

Time Receipt::seconds(Time from) const {
  Time sum = 0;
  for (const Stretch& each : stretches)
    sum += std::max<Time>(each.to - std::max(each.from, from), 0);
  return sum;
}

Time Receipt::began() const {
  return stretches.empty() ? start : std::max(start, stretches.front().from - lead);
}

Time Receipt::ended() const { return stretches.empty() ? start : stretches.back().to - lead; }

std::string Receipt::job() const {
  const std::string index = std::to_string(details.index);
  if (details.array_id != 0) return std::to_string(details.array_id) + "_" + index;
  if (details.het_id != 0) return std::to_string(details.het_id) + "+" + index;
  return std::to_string(job_id);
}

void Receipt::reorder_tres(const TresNames& from, const TresNames& to) {
  if (from == to) return;
  const std::vector<double> old = std::exchange(rate.tres, std::vector<double>(to.size()));
  for (std::size_t i = 0; i < std::min(old.size(), from.size()); ++i) {
    if (const auto at = old[i] != 0 ? find_tres(to, from[i]) : std::nullopt)
      rate.tres[*at] = old[i];
  }
}

}  // namespace priority
