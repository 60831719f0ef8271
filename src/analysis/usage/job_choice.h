// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "priority/receipt.h"

// Which runs an admin means by a job's id.
namespace priority::inline analysis {

/// `7`, which may be a job, an array or a heterogeneous job; or `7_3` or `7+1`.
struct JobName {
  std::string text;
  std::uint32_t id = 0;
  char mark = 0;  ///< `_` or `+`, if it has an index
  std::uint32_t index = 0;

  /// An error names the text, whether it is no id or one that no job can have.
  static Result<JobName> parse(const std::string& text);
};

/// Finds, for each name, the runs of the latest job that has had it.
class JobChoice {
 public:
  /// Only jobs that were first submitted before `before` count. `runs` must outlive it.
  JobChoice(std::span<const Receipt> runs, std::optional<Time> before);

  /// Positions in `runs`, in order of time. None if there is no such job.
  [[nodiscard]] std::vector<std::size_t> runs_of(const JobName& name) const;

 private:
  // The runs of one job, of one task or of one component.
  struct Lineage {
    std::vector<std::size_t> runs;
    Time submit = 0;
  };

  std::span<const Receipt> runs_;
  std::vector<Lineage> lineages_;                             // the latest first
  std::vector<std::pair<std::uint32_t, std::size_t>> by_id_;  // positions in those, sorted
};

}  // namespace priority::inline analysis
