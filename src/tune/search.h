// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "tune/goal.h"

namespace priority::tune {

/// A setting to vary: a weight, the half-life or the maximum age.
struct Range {
  std::size_t setting = 0;
  std::int64_t low = 0;  ///< durations are seconds, in whole minutes
  std::int64_t high = 0;

  /// `PriorityWeightAge=0..100000` or `PriorityDecayHalfLife=1d..28d`.
  static Result<Range> parse(std::string_view text);

  [[nodiscard]] std::string_view key() const;
  [[nodiscard]] std::int64_t get(const Settings& settings) const;
  void set(Settings& settings, std::int64_t value) const;
};

/// A value for each range.
using Candidate = std::vector<std::int64_t>;

struct Trial {
  Candidate candidate;
  Figures figures{};
};

/// Replays candidates, by any means and in any order, and gives their figures in their order.
using Evaluate = std::function<Result<std::vector<Figures>>(std::span<const Candidate>)>;

/// Half of the trials are spread over the ranges, on a logarithmic scale; the rest close in on the
/// best in two rounds. Which are tried depends on nothing but these values and the figures, so a
/// search can be repeated from saved figures.
struct Search {
  std::vector<Range> ranges;
  Goal goal;
  std::size_t trials = 100;  ///< beside the baseline; fewer are made if the ranges hold fewer
  std::uint64_t seed = 1;

  [[nodiscard]] Candidate candidate_of(const Settings& settings) const;
  [[nodiscard]] Settings apply(Settings settings, const Candidate& candidate) const;

  /// The baseline, then the other trials from best to worst.
  [[nodiscard]] Result<std::vector<Trial>> run(const Candidate& baseline,
                                               const Evaluate& evaluate) const;
};

/// The time before which about `fraction` of the jobs became eligible.
/// Fails unless some job lies on each side.
Result<Time> split_time(const replay::Workload& workload, double fraction);

}  // namespace priority::tune
