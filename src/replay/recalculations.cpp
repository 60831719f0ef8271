// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/recalculations.h"

#include <algorithm>

namespace priority::replay {

Time Recalculations::next(Time limit) {
  constexpr Time kCalmPeriods = 1024;
  constexpr Time kLongestLeap = 900;
  constexpr Time kFewestLeapt = 15;
  const Time last = priorities_.time();
  const Time calm = (last - changed_) / period_;
  Time far = std::min({calm / 16, kLongestLeap / period_, (limit - last) / period_});
  if (calm < kCalmPeriods || far < kFewestLeapt) return last + period_;

  const std::vector<Backlog::Waiting> queue = backlog_.list();
  std::vector<std::uint32_t> jobs(queue.size());
  std::vector<std::uint32_t> later(queue.size());
  const auto same_order_after = [&](Time periods) {
    for (std::size_t i = 0; i < queue.size(); ++i) {
      jobs[i] = queue[i].job;
      later[i] = queue[i].priority;
    }
    priorities_.foresee(last + periods * period_, jobs, later);
    std::vector<Backlog::Waiting> then = queue;
    for (std::size_t i = 0; i < then.size(); ++i) then[i].priority = later[i];
    return std::is_sorted(then.begin(), then.end(),
                          [](const auto& a, const auto& b) { return a.goes_before(b); });
  };
  Time near = same_order_after(far) ? far : 0;
  while (far - near > 1) {
    const Time middle = (near + far) / 2;
    (same_order_after(middle) ? near : far) = middle;
  }
  same_until_ = last + near * period_;
  return last + far * period_;
}

}  // namespace priority::replay
