// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "replay/inputs/inputs.h"
#include "replay/outcome.h"
#include "tune/search.h"

namespace priority {

/// What a search found, once checked on the jobs that it did not see.
struct TuneResult {
  const ReplayInputs& study;
  const Search& search;
  std::vector<Trial> trials;  ///< on the earlier jobs: the baseline, then from best to worst
  std::size_t resumed = 0;
  std::size_t earlier_jobs = 0;
  Time split = 0;
  /// On the later jobs: the baseline, then the best trial if that beat it on the earlier ones.
  std::vector<ReplayOutcome> outcomes;

  /// Whether the best trial won on the later jobs too.
  [[nodiscard]] bool improved() const;
  /// What only the replays could show.
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// What to do, and why, in a sentence or two.
  [[nodiscard]] std::string conclusion() const;
};

}  // namespace priority
