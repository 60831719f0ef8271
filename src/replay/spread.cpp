// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/spread.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace priority::replay {
namespace {

// `figure` finds one number in a whole.
template <class Whole, class Figure>
void average_figure(std::span<const Whole> runs, Averaged<Whole>& result, const Figure& figure) {
  std::vector<double> values;
  for (const Whole& run : runs) values.push_back(figure(run));
  const Averaged<double> averaged = average(values);
  figure(result.mean) = averaged.mean;
  figure(result.spread) = averaged.spread;
}

template <class Find>
void average_summary(std::span<const Metrics> runs, Averaged<Metrics>& result, const Find& find) {
  for (const auto& each : kSummaryFigures) {
    average_figure(
        runs, result, [&](auto& all) -> auto& { return find(all).*each.second; });
  }
}

}  // namespace

Averaged<double> average(std::span<const double> runs) {
  // Equal values have exactly their own mean, and no spread.
  double offsets = 0;
  for (const double value : runs) offsets += value - runs[0];
  const auto count = static_cast<double>(runs.size());
  const double mean = runs[0] + offsets / count;
  double squares = 0;
  for (const double value : runs) squares += (value - mean) * (value - mean);
  return {mean, runs.size() > 1 ? std::sqrt(squares / (count - 1)) : 0};
}

Averaged<Agreement> average(std::span<const Agreement> runs) {
  Averaged<Agreement> result;
  for (const auto figure : {&Agreement::mean_absolute_error, &Agreement::median_absolute_error,
                            &Agreement::correlation}) {
    average_figure(
        runs, result, [&](auto& all) -> auto& { return all.*figure; });
  }
  return result;
}

Averaged<Metrics> average(std::span<const Metrics> runs) {
  // Preemption changes usage, and so the order of the accounts, from run to run.
  std::map<std::uint32_t, std::size_t> places;
  for (const AccountSummary& account : runs[0].accounts)
    places.emplace(account.position, places.size());
  std::vector<Metrics> aligned(runs.begin(), runs.end());
  for (Metrics& run : aligned) {
    std::sort(run.accounts.begin(), run.accounts.end(), [&](const auto& a, const auto& b) {
      return places[a.position] < places[b.position];
    });
  }
  const std::span<const Metrics> all = aligned;
  Averaged<Metrics> result{runs[0], runs[0]};
  average_summary(
      all, result, [](auto& run) -> auto& { return run.overall; });
  for (const auto figure :
       {&Metrics::worst_account_wait, &Metrics::fairness, &Metrics::preemptions}) {
    average_figure(
        all, result, [&](auto& run) -> auto& { return run.*figure; });
  }
  for (std::size_t i = 0; i < runs[0].accounts.size(); ++i) {
    average_summary(
        all, result, [&](auto& run) -> auto& { return run.accounts[i].summary; });
    average_figure(
        all, result, [&](auto& run) -> auto& { return run.accounts[i].usage; });
  }
  for (std::size_t i = 0; i < runs[0].sizes.size(); ++i) {
    average_summary(
        all, result, [&](auto& run) -> auto& { return run.sizes[i].summary; });
  }
  return result;
}

double noise_between(double spread, double other_spread, std::size_t runs) {
  if (runs < 2) return 0;
  // With five runs the sum is three standard errors. Fewer need this much more for the same odds.
  const double widening = std::max(1.0, 8 / std::pow(static_cast<double>(runs - 1), 1.5));
  return (spread + other_spread) * widening;
}

bool differ_beyond_noise(Averaged<double> one, Averaged<double> other, std::size_t runs) {
  return std::abs(one.mean - other.mean) > noise_between(one.spread, other.spread, runs);
}

}  // namespace priority::replay
