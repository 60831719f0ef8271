// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/blockers/limit_outlook.h"

#include <algorithm>
#include <cmath>

#include "priority/calendar.h"
#include "priority/window.h"

namespace priority {
namespace {

// Slurm ends a job that has no time limit a year from its start.
constexpr Time kFarthest = 360 * kDay;

// What one running job takes of a limit: at once, or for a limit on time each minute.
struct LimitDraw {
  double amount = 0;
  Time end = 0;
};

bool runs_under(const LiveComparison& comparison, const AppliedLimit& applied, const LiveJob& job,
                std::uint32_t row) {
  const LiveView& view = comparison.view();
  const LiveJob& other = view.job_of(row);
  const LiveLimit::Reach reach = applied.limit->reach;
  if (applied.qos != nullptr) {
    const LiveRow& there = view.rows[row];
    const bool in_qos = (there.qos != kNoIndex && &view.cluster.qos[there.qos] == applied.qos) ||
                        view.cluster.partitions[there.partition].qos == applied.qos->id;
    return in_qos && (reach == LiveLimit::Reach::kGroup ||
                      (reach == LiveLimit::Reach::kUser && other.job.uid == job.job.uid) ||
                      (reach == LiveLimit::Reach::kAccount && other.account == job.account));
  }
  if (reach == LiveLimit::Reach::kUser) return other.job.association == job.job.association;
  const LiveAssociation* at = comparison.reported(other.job.association);
  while (at != nullptr && &at->association != applied.association) {
    at = comparison.reported(at->association.parent);
  }
  return reach == LiveLimit::Reach::kGroup && at != nullptr;
}

double amount_drawn(const LiveView& view, const LiveLimit& limit, std::uint32_t row) {
  const auto tres = view.job_of(row).job.tres;
  double count = 1;
  if (limit.counts_tres()) count = limit.tres < tres.size() ? tres_amount(tres[limit.tres]) : 0;
  const bool charged = limit.is_budget() || limit.measure == LiveLimit::Measure::kRunMinutes;
  const std::uint32_t qos = view.rows[row].qos;
  return charged && qos != kNoIndex ? count * view.cluster.qos[qos].usage_factor : count;
}

double taken_at(const LiveComparison& comparison, const AppliedLimit& applied,
                const std::vector<LimitDraw>& draws, Time time) {
  const Time now = comparison.view().now;
  const LiveLimit& limit = *applied.limit;
  const auto minutes_run = [&](const LimitDraw& draw) {
    return draw.amount * static_cast<double>(std::min(time, draw.end) - now) / 60;
  };
  double taken = applied.used;
  if (!limit.is_budget()) {
    for (const LimitDraw& draw : draws) {
      const double ended = draw.end <= time ? draw.amount : 0;
      taken -= limit.measure == LiveLimit::Measure::kRunMinutes ? minutes_run(draw) : ended;
    }
    return std::max(taken, 0.0);
  }
  const Settings& settings = comparison.running().policy().settings();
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

LimitOutlook outlook_of(const LiveComparison& comparison, const AppliedLimit& applied,
                        const LiveJob& job, std::span<const std::uint32_t> running) {
  const LiveView& view = comparison.view();
  const LiveLimit& limit = *applied.limit;
  LimitOutlook outlook;
  std::vector<LimitDraw> draws;
  for (const std::uint32_t row : running) {
    const double amount = amount_drawn(view, limit, row);
    if (amount <= 0 || !runs_under(comparison, applied, job, row)) continue;
    const LiveJob& other = view.job_of(row);
    draws.push_back({amount, std::max(other.end, view.now + 1)});
    outlook.jobs.push_back({other.job.id, other.end});
  }
  std::sort(outlook.jobs.begin(), outlook.jobs.end(), [](const auto& a, const auto& b) {
    return std::pair(a.end, a.id) < std::pair(b.end, b.id);
  });
  const bool own = limit.reach == LiveLimit::Reach::kUser ||
                   (applied.association != nullptr && applied.association->is_user());
  if (applied.stops() && (own || !view.hidden.jobs || limit.is_budget())) {
    outlook.room = first_room(
        view.now, limit.is_budget() ? 20 * kFarthest : kFarthest,
        [&](Time time) { return !applied.stops_at(taken_at(comparison, applied, draws, time)); });
  }
  return outlook;
}

}  // namespace priority
