// SPDX-License-Identifier: GPL-2.0-or-later
#include "tune/evidence.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace priority::tune {
namespace {

constexpr std::size_t kMostStretches = 12;

// Student's t, one-sided at 99%, for 1 to 11 degrees of freedom.
constexpr std::array<double, kMostStretches - 1> kStudent99{
    31.821, 6.965, 4.541, 3.747, 3.365, 3.143, 2.998, 2.896, 2.821, 2.764, 2.718};

bool is_above_zero(const std::vector<double>& values) {
  if (values.size() < 2) return false;
  const auto [mean, spread] = replay::average(values);
  return mean > kStudent99.at(values.size() - 2) * spread / std::sqrt(values.size());
}

// Cuts `times`, the sorted arrivals, at the first of `allowed` from each quantile on.
std::vector<replay::Period> cut_at(const std::vector<Time>& allowed, const std::vector<Time>& times,
                                   Time from) {
  constexpr std::size_t kFewestJobs = 3;
  const std::size_t count = std::min(times.size() / kFewestJobs, kMostStretches);
  std::vector<replay::Period> stretches{{from}};
  for (std::size_t i = 1; i < count; ++i) {
    const auto cut =
        std::lower_bound(allowed.begin(), allowed.end(), times[i * times.size() / count]);
    if (cut == allowed.end() || *cut <= std::max(stretches.back().from, times[0])) continue;
    stretches.back().until = *cut;
    stretches.push_back({*cut});
  }
  return stretches;
}

}  // namespace

Stretches::Stretches(const replay::Workload& workload, const replay::Schedule& schedule,
                     Time from) {
  std::vector<Time> times;
  std::vector<Time> with_no_queue;
  Time last_start = 0;
  for (const std::uint32_t at : order_of_arrival(workload)) {
    const replay::Workload::Entry& job = workload.jobs[at];
    if (replay::Period{from}.takes(workload, job)) {
      times.push_back(job.eligible);
      if (last_start < job.eligible) with_no_queue.push_back(job.eligible);
    }
    last_start = std::max(last_start, schedule.starts[at]);
  }
  all = cut_at(times, times, from);
  even = all.size();
  const std::vector<replay::Period> between_queues = cut_at(with_no_queue, times, from);
  all.insert(all.end(), between_queues.begin(), between_queues.end());
}

Evidence Evidence::weigh(const Goal& goal, const replay::ReplayOutcome& current,
                         const replay::ReplayOutcome& trial, const Stretches& cut,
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
  evidence.noise =
      std::max(replay::noise_between(figures_of(current.metrics.spread)[figure],
                                     figures_of(trial.metrics.spread)[figure], current.runs),
               kSmallestGain * room_in(before));
  const auto weigh_stretches = [&](std::size_t first, std::size_t end) {
    // As parts of their own size, so that one crowded stretch does not drown the rest. One with
    // next to nothing to gain says nothing.
    std::vector<double> gains;
    for (std::size_t i = first; i < end; ++i) {
      const Figures from = figures_of(current.parts[i]);
      const Figures to = figures_of(trial.parts[i]);
      const double size = room_in(from) + room_in(to);
      if (from[figure] == to[figure] || size <= kSmallestGain * room_in(before)) continue;
      gains.push_back(gain_of(from, to) / size);
    }
    evidence.stretches = end - first;
    evidence.stretches_won =
        std::count_if(gains.begin(), gains.end(), [](double each) { return each > 0; });
    return is_above_zero(gains);
  };
  const bool even_gain = weigh_stretches(cut.even, cut.all.size()) || weigh_stretches(0, cut.even);

  // In one long queue, early jobs lose what later ones gain, however good the policy.
  constexpr double kLargeGain = 0.3;
  constexpr std::size_t kJobsForLargeGain = 30;
  const bool large =
      current.metrics.mean.overall.jobs >= kJobsForLargeGain &&
      evidence.gain >= kLargeGain * room_in(before) &&
      gain_of(training.first, training.second) >= kLargeGain * room_in(training.first);
  evidence.steady = large || even_gain;
  return evidence;
}

}  // namespace priority::tune
