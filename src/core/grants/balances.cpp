// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/balances.h"

#include <cmath>

namespace priority {

Day GrantBalance::runs_out(Day today) const {
  constexpr double kCentury = 36500;
  if (!in_force()) return kLastDay;
  if (left() <= 0) return today;
  return left() < per_day * kCentury ? today + static_cast<Day>(left() / per_day) : kLastDay;
}

const GrantBalance* GrantBalances::tightest(std::uint32_t id) const {
  const GrantBalance* least = nullptr;
  for (const std::uint32_t at : balances_of(id)) {
    if (least == nullptr || all[at].left() < least->left()) least = &all[at];
  }
  return least;
}

}  // namespace priority
