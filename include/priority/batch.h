// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "priority/snapshot.h"

namespace priority {

/// Snapshot::admit() and score() for a few dozen jobs at once, at the snapshot's time.
///
/// The results are the same. But each step is taken for all the jobs before the next, so a formula
/// is interpreted once for them all, and their waits for memory overlap.
class Snapshot::Batch {
 public:
  /// About how many jobs to take at once.
  static constexpr std::size_t kSize = 64;

  explicit Batch(const Snapshot& snapshot);
  ~Batch();
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  /// Counts the jobs in the totals of `snapshot`, which must be this batch's.
  void admit(std::span<const Job> jobs, Snapshot& snapshot);

  /// Scores every row of the jobs, in order. `scores` must have room for just those.
  void score(std::span<const Job> jobs, std::span<Score> scores);

 private:
  void evaluate(const Formula& formula, std::span<double> results);
  bool list_rows(std::span<const Job> jobs);

  const Snapshot& snapshot_;
  std::vector<ScoredRow> subjects_;
  std::vector<double> values_;
  std::vector<std::uint32_t> cells_;
  std::vector<double> inputs_;
  std::vector<double> stack_;
};

}  // namespace priority
