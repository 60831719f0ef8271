// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>

#include "replay/metrics.h"

namespace priority::replay {

/// Figures over several seeded replays: their means, and their standard deviations in the same
/// places. Counts and names are the same in both.
template <class Figures>
struct Averaged {
  Figures mean{};
  Figures spread{};
};

/// The replays must be of one workload and period.
Averaged<Metrics> average(std::span<const Metrics> runs);
Averaged<Agreement> average(std::span<const Agreement> runs);
Averaged<double> average(std::span<const double> runs);

/// How far apart two means must be to differ by more than chance: the sum of their spreads, and
/// more where so few runs say little about those. It is 0 for a single run.
double noise_between(double spread, double other_spread, std::size_t runs);

/// Whether two means are further apart than noise_between().
bool differ_beyond_noise(Averaged<double> one, Averaged<double> other, std::size_t runs);

}  // namespace priority::replay
