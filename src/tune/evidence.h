// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "replay/outcome.h"
#include "tune/goal.h"

namespace priority::tune {

/// The later jobs, cut into up to twelve stretches of time in each of two ways.
struct Stretches {
  /// First those with about as many jobs each. A cut through a queue parts the jobs that lose from
  /// those that gain, so the rest are cut only where no job was waiting.
  std::vector<replay::Period> all;
  std::size_t even = 0;  ///< how many are of the first sort

  /// `schedule` is a replay of the current settings.
  Stretches(const replay::Workload& workload, const replay::Schedule& schedule, Time from);
};

/// Whether a gain on the later jobs is more than chance. There are two kinds of chance: the
/// scheduler's, which seeds show, and that of which jobs happened to come, which stretches of time
/// show.
struct Evidence {
  /// The objective; or where the current settings break a constraint, that one's figure.
  std::size_t figure = 0;
  double gain = 0;
  double noise = 0;           ///< what the gain must exceed
  std::size_t stretches = 0;  ///< of the cutting that says most
  std::size_t stretches_won = 0;
  bool steady = false;  ///< it is much the same from stretch to stretch, or else very large

  /// The outcomes must have the stretches as their parts. `training` is the baseline's figures and
  /// the trial's, on the earlier jobs.
  static Evidence weigh(const Goal& goal, const replay::ReplayOutcome& current,
                        const replay::ReplayOutcome& trial, const Stretches& cut,
                        const std::pair<Figures, Figures>& training);

  [[nodiscard]] bool convinces() const { return gain > noise && steady; }
};

}  // namespace priority::tune
