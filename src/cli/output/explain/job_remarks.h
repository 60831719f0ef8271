// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/blockers/blocker_finder.h"
#include "cli/output/explain/separation.h"

namespace priority::cli {

/// The jobs that are ahead of a row in its partition.
struct JobsAhead {
  std::size_t all = 0;
  std::size_t reserved = 0;
  std::size_t fixed = 0;
  std::size_t fixed_and_reserved = 0;
  std::size_t blocked = 0;
  /// In other partitions on its nodes, and able to start. Counted only if all the above are
  /// blocked.
  std::size_t elsewhere = 0;
  std::uint32_t middle = 0;  ///< the row of the one that is halfway to the front

  // Of those whose points are known.
  std::size_t scored = 0;
  Points sums{};
  Points most{};
  std::array<std::uint32_t, Points().size()> best{};  ///< the rows that have those
};

/// Sentences on the state and place of some rows, and on whatever outranks priority.
class JobRemarks {
 public:
  /// It passes over the queue once, for all of `rows`.
  JobRemarks(const LiveView& view, const RankedQueue& queue, const BlockerFinder& blockers,
             std::span<const std::uint32_t> rows);

  /// Without `with_state`, it leaves out the job's state, which a Blocker has described already.
  [[nodiscard]] std::vector<std::string> on(std::uint32_t row, bool with_state = true) const;

  /// Null if the row has no rank.
  [[nodiscard]] const JobsAhead* ahead_of(std::uint32_t row) const;

 private:
  void list_higher_tiers(std::uint32_t partition);
  [[nodiscard]] std::size_t count_elsewhere(std::uint32_t row) const;
  void add_outranking(std::uint32_t row, std::vector<std::string>& remarks) const;

  const LiveView& view_;
  const RankedQueue& queue_;
  const BlockerFinder& blockers_;
  std::map<std::uint32_t, JobsAhead> ahead_;                        // by row
  std::map<std::uint32_t, std::vector<std::string>> higher_tiers_;  // by partition
};

}  // namespace priority::cli
