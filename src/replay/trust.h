// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "replay/outcome.h"

namespace priority::replay {

/// How well the replay of the site's own policy matches what happened.
struct Match {
  enum class Grade : std::uint8_t { kClose, kRough, kInconclusive, kPoor };

  const ReplayOutcome* outcome = nullptr;
  const Metrics* recorded = nullptr;
  Grade grade = Grade::kPoor;
  std::string text;  ///< some sentences

  [[nodiscard]] std::string_view grade_name() const;
};

/// Nothing unless the trace has start times. `outcome` must be of the site's own policy.
std::optional<Match> match_with_record(const ReplayOutcome& outcome);

/// Why there is no Match, in a sentence.
std::string why_no_match(const ReplayOutcome& outcome);

/// The finished jobs that the warm-up leaves out of the figures.
std::size_t warm_up_jobs(const Workload& workload);
/// Says so in a sentence, for a workload that has a warm-up.
std::string describe_warm_up(const Workload& workload);

inline constexpr std::string_view kResized = "a machine 2% larger or smaller";

/// Whether a change comes again on a resized machine: in the same direction, and at least a tenth
/// as large.
inline bool holds_again(double change, double again) { return again / change >= 0.1; }

/// The metrics of both, on each resized machine that both were tried on.
std::vector<std::pair<const Averaged<Metrics>&, const Averaged<Metrics>&>> on_resized(
    const ReplayOutcome& base, const ReplayOutcome& other);

/// Whether a figure differs beyond the spread, and on the resized machines too.
bool really_differs(const ReplayOutcome& base, const ReplayOutcome& other, double Summary::*figure);

/// What differs between two policies beyond the spread, in a sentence or two.
std::string describe_difference(const ReplayOutcome& base, const ReplayOutcome& other);

/// The mean wait of an account, or of the jobs of one size, under two policies.
struct WaitChange {
  std::string name;
  std::size_t jobs = 0;
  double before = 0;
  double after = 0;
  bool beyond_spread = false;  ///< and on the resized machines too
  bool only_here = false;      ///< beyond the spread, but not on the resized machines
};

std::vector<WaitChange> changes_by_account(const ReplayOutcome& base, const ReplayOutcome& other);
std::vector<WaitChange> changes_by_size(const ReplayOutcome& base, const ReplayOutcome& other);

/// The accounts that wait longer under `other`, the greatest loss first.
std::vector<WaitChange> who_loses(const ReplayOutcome& base, const ReplayOutcome& other);
/// Likewise the sizes of job. They can lose even if every account gains.
std::vector<WaitChange> which_sizes_lose(const ReplayOutcome& base, const ReplayOutcome& other);
/// The first few of both that lose beyond the spread, in a sentence; or empty.
std::string describe_losers(const ReplayOutcome& base, const ReplayOutcome& other);

}  // namespace priority::replay
