// SPDX-License-Identifier: GPL-2.0-or-later
#include "tune/evidence.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace priority {
namespace {

constexpr std::size_t kMostStretches = 12;

// Student's t, one-sided at 99%, for 1 to 11 degrees of freedom.
constexpr std::array<double, kMostStretches - 1> kStudent99{
    31.821, 6.965, 4.541, 3.747, 3.365, 3.143, 2.998, 2.896, 2.821, 2.764, 2.718};

bool is_above_zero(const std::vector<double>& values) {
  if (values.size() < 2) return false;
  const auto [mean, spread] = average(values);
  return mean > kStudent99.at(values.size() - 2) * spread / std::sqrt(values.size());
}

}  // namespace

std::vector<Period> cut_into_stretches(const Workload& workload, Time from) {
  constexpr std::size_t kFewestJobs = 3;
  std::vector<Time> times;
  for (const Workload::Entry& job : workload.jobs) {
    if (Period{from}.takes(workload, job)) times.push_back(job.eligible);
  }
  std::sort(times.begin(), times.end());
  const std::size_t count = std::min(times.size() / kFewestJobs, kMostStretches);
  std::vector<Period> stretches{{from}};
  for (std::size_t i = 1; i < count; ++i) {
    const Time cut = times[i * times.size() / count];
    if (cut <= std::max(stretches.back().from, times[0])) continue;
    stretches.back().until = cut;
    stretches.push_back({cut});
  }
  return stretches;
}

Evidence Evidence::weigh(const Goal& goal, const ReplayOutcome& current, const ReplayOutcome& trial,
                         const std::pair<Figures, Figures>& training) {
  const Figures before = figures_of(current.metrics.mean);
  const Figures after = figures_of(trial.metrics.mean);
  std::size_t figure = goal.objective;
  bool lower_is_better = !goal.maximizes();
  for (const Constraint& each : goal.constraints) {
    if (each.excess(before, before) == 0) continue;
    figure = each.figure;
    lower_is_better = each.at_most;
  }
  const auto gain_of = [&](const Figures& from, const Figures& to) {
    return lower_is_better ? from[figure] - to[figure] : to[figure] - from[figure];
  };
  // What there was to gain.
  const auto room_in = [&](const Figures& figures) {
    return is_fraction(figure) && !lower_is_better ? 1 - figures[figure] : figures[figure];
  };

  constexpr double kSmallestGain = 0.02;
  Evidence evidence{figure, gain_of(before, after)};
  evidence.noise = std::max(noise_between(figures_of(current.metrics.spread)[figure],
                                          figures_of(trial.metrics.spread)[figure], current.runs),
                            kSmallestGain * room_in(before));
  // As parts of their own size, so that one crowded stretch does not drown the rest.
  std::vector<double> gains;
  for (std::size_t i = 0; i < current.parts.size(); ++i) {
    const Figures from = figures_of(current.parts[i]);
    const Figures to = figures_of(trial.parts[i]);
    const double size = room_in(from) + room_in(to);
    if (from[figure] == to[figure] || size <= 0) continue;
    gains.push_back(gain_of(from, to) / size);
    evidence.stretches_won += gains.back() > 0 ? 1 : 0;
  }
  evidence.stretches = gains.size();

  // In one long queue, early jobs lose what later ones gain, however good the policy.
  constexpr double kLargeGain = 0.3;
  constexpr std::size_t kJobsForLargeGain = 30;
  const bool large =
      current.metrics.mean.overall.jobs >= kJobsForLargeGain &&
      evidence.gain >= kLargeGain * room_in(before) &&
      gain_of(training.first, training.second) >= kLargeGain * room_in(training.first);
  evidence.steady = large || is_above_zero(gains);
  return evidence;
}

}  // namespace priority
