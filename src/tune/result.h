// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "replay/outcome.h"
#include "tune/evidence.h"
#include "tune/judge.h"

namespace priority::tune {

/// What a search found, once checked on the jobs that it did not see.
struct TuneResult {
  Search search;  ///< as it was asked for
  std::size_t trials = 0;
  std::size_t resumed = 0;
  std::size_t earlier_jobs = 0;
  Time split = 0;
  std::vector<LeftAlone> left_alone;
  std::vector<std::string> notes;  ///< on ranges that were narrowed
  /// On the earlier jobs: the baseline's figures, and the best trial's if that beat it.
  std::pair<Figures, Figures> training;
  /// On the later jobs: the baseline, then the best trial if that beat it on the earlier ones.
  std::vector<replay::ReplayOutcome> outcomes;
  std::optional<Evidence> evidence;  ///< if there are two outcomes

  /// Whether the best trial won on the later jobs too, by more than chance, and on a
  /// slightly larger or smaller machine as well.
  [[nodiscard]] bool improved() const;
  /// The one whose settings to use.
  [[nodiscard]] const replay::ReplayOutcome& advised() const {
    return outcomes[improved() ? 1 : 0];
  }
  /// What only the replays could show.
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// What to do, and why, in a sentence or two.
  [[nodiscard]] std::string conclusion() const;
};

}  // namespace priority::tune
