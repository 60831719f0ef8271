// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/blockers/blocker_finder.h"
#include "analysis/ranked_queue.h"

namespace priority {

/// Sentences on the state and place of some rows, and on whatever outranks priority.
class JobRemarks {
 public:
  /// It passes over the queue once, for all of `rows`.
  JobRemarks(const LiveView& view, const RankedQueue& queue, const BlockerFinder& blockers,
             std::span<const std::uint32_t> rows);

  /// Without `with_state`, it leaves out the job's state, which a Blocker has described already.
  [[nodiscard]] std::vector<std::string> on(std::uint32_t row, bool with_state = true) const;

  /// How many of the jobs ahead in its partition cannot start; nothing if it has no rank.
  [[nodiscard]] std::optional<std::size_t> blocked_ahead(std::uint32_t row) const;

 private:
  struct Ahead {
    std::size_t reserved = 0;
    std::size_t fixed = 0;
    std::size_t fixed_and_reserved = 0;
    std::size_t blocked = 0;
  };

  void list_higher_tiers(std::uint32_t partition);
  void add_outranking(std::uint32_t row, std::vector<std::string>& remarks) const;

  const LiveView& view_;
  const RankedQueue& queue_;
  const BlockerFinder& blockers_;
  std::map<std::uint32_t, Ahead> ahead_;                            // by row
  std::map<std::uint32_t, std::vector<std::string>> higher_tiers_;  // by partition
};

}  // namespace priority
