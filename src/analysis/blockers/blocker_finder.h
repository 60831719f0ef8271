// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "analysis/blockers/limit_outlook.h"
#include "analysis/blockers/node_supply.h"

namespace priority {

/// Finds what stops a pending job in one partition and QOS, other than waiting its turn.
class BlockerFinder {
 public:
  explicit BlockerFinder(const LiveComparison& comparison);

  /// Where several things do, the one that Slurm would come to first.
  std::optional<Blocker> find(std::uint32_t row);
  /// The same as find(), at far less cost where a limit stops the job.
  [[nodiscard]] bool is_blocked(std::uint32_t row) const;

  /// A sentence if a limit keeps the job from earning age, and otherwise nothing.
  [[nodiscard]] std::string accrual_remark(std::uint32_t row) const;

 private:
  [[nodiscard]] std::optional<AppliedLimit> stopping_limit(std::uint32_t row) const;
  [[nodiscard]] std::optional<Blocker> find_other(std::uint32_t row) const;

  const LiveComparison& comparison_;
  const LiveView& view_;
  NodeSupply nodes_;
  IdIndex jobs_;
  std::vector<std::uint32_t> running_;  // rows
  // A user's jobs mostly wait alike: by limit, association, need, value and use.
  std::map<std::tuple<const LiveLimit*, std::uint32_t, double, double, double>, LimitOutlook>
      outlooks_;
};

}  // namespace priority
