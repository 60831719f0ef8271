// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/blockers/limit_outlook.h"

#include <algorithm>
#include <cmath>

#include "priority/calendar.h"
#include "priority/window.h"

namespace priority::inline analysis {
namespace {

// What one running job takes of a limit: at once, or for a limit on time each minute.
struct LimitDraw {
  double amount = 0;
  Time end = 0;
};

double taken_at(const Settings& settings, const LimitUse& applied,
                const std::vector<LimitDraw>& draws, Time now, Time time) {
  const site::Limit& limit = *applied.limit;
  const auto minutes_run = [&](const LimitDraw& draw) {
    return draw.amount * static_cast<double>(std::min(time, draw.end) - now) / 60;
  };
  double taken = applied.used;
  if (!limit.is_budget()) {
    for (const LimitDraw& draw : draws) {
      const double ended = draw.end <= time ? draw.amount : 0;
      taken -= limit.measure == site::Limit::Measure::kRunMinutes ? minutes_run(draw) : ended;
    }
    return std::max(taken, 0.0);
  }

  const bool decays = applied.qos == nullptr || !applied.qos->no_decay;
  const double half_life = decays ? static_cast<double>(settings.half_life) : 0;
  const Time since =
      decays ? std::max(now, period_start(settings.reset_period, time).value_or(now)) : now;
  if (since > now) taken = 0;
  if (half_life > 0) taken *= std::exp2(-static_cast<double>(time - now) / half_life);
  double promised = applied.promised;
  for (const LimitDraw& draw : draws) {
    promised -= minutes_run(draw);
    if (draw.end <= since) continue;
    taken +=
        draw.amount / 60 *
        decayed_seconds(static_cast<double>(since), static_cast<double>(std::min(time, draw.end)),
                        static_cast<double>(time), half_life);
  }
  return taken + std::max(promised, 0.0);
}

// Running jobs can fill a budget for a while before it empties, so this steps out before it
// bisects.
template <class HasRoom>
std::optional<Time> first_room(Time now, Time farthest, HasRoom has_room) {
  Time early = now;
  Time late = now;
  while (!has_room(late)) {
    if (late - now >= farthest) return std::nullopt;
    early = late;
    late = std::min(late + 60 + (late - now) / 5, now + farthest);
  }
  while (late - early > 1) {
    const Time middle = early + (late - early) / 2;
    (has_room(middle) ? late : early) = middle;
  }
  return late;
}

}  // namespace

Blocker outlook_of(const LiveView& view, const Settings& settings, const LimitUse& use,
                   std::uint32_t row, std::span<const std::uint32_t> running) {
  const site::Limit& limit = *use.limit;
  Blocker outlook{.kind = Blocker::Kind::kLimit, .use = use};
  if (limit.measure == site::Limit::Measure::kSubmitted) return outlook;
  std::vector<LimitDraw> draws;
  for (const std::uint32_t other : running) {
    const LiveJob& job = view.job_of(other);
    const double amount = site::charge_in(view, limit, view.rows[other].qos, job.job.tres).held;
    if (amount <= 0 || !shares_counter(view, use, row, other)) continue;
    draws.push_back({amount, std::max(job.end, view.now + 1)});
    outlook.jobs.push_back({job.job.id, job.end});
  }
  std::sort(outlook.jobs.begin(), outlook.jobs.end(), [](const auto& a, const auto& b) {
    return std::pair(a.end, a.id) < std::pair(b.end, b.id);
  });
  const bool own = limit.reach == site::Limit::Reach::kUser ||
                   (use.association != nullptr && use.association->is_user());
  if (use.stops() && (own || !view.hidden.jobs || limit.is_budget())) {
    outlook.until = first_room(
        view.now, limit.is_budget() ? 20 * kFarthestEnd : kFarthestEnd,
        [&](Time time) { return !use.stops_at(taken_at(settings, use, draws, view.now, time)); });
  }
  return outlook;
}

}  // namespace priority::inline analysis
