// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "analysis/ranked_queue.h"

namespace priority::cli {

/// What a priority is the sum of: the columns, and then these two.
inline constexpr std::size_t kTresTerm = kColumns;
inline constexpr std::size_t kNiceTerm = kColumns + 1;
using Points = std::array<double, kColumns + 2>;

Points points_of(const RankedQueue& queue, std::uint32_t row);

/// The positions from the root down to `at`, through the associations that compete for shares.
std::vector<std::uint32_t> share_path(const Tree& tree, std::uint32_t at);

/// Why the scheduler takes one row before another.
struct Separation {
  std::optional<std::uint32_t> first;  ///< the row; none if that cannot be told
  /// `state`, `expedited`, `preemption`, `reservation`, `tier`, `admin`, a column, `submit_time` or
  /// `job_id`
  std::string decided_by;
  std::vector<std::string> sentences;
  /// Where fair share differs: the account under which they part, and each one's branch of it.
  std::string parting_account;
  std::vector<std::string> branches;
};

/// Two jobs are compared in a partition that both wait in, or else each where it stands best.
std::pair<std::uint32_t, std::uint32_t> rows_to_compare(const LiveView& view,
                                                        const RankedQueue& queue,
                                                        const LiveJob& one, const LiveJob& two);

Separation compare_rows(const Setup& setup, const RankedQueue& queue, std::uint32_t a,
                        std::uint32_t b);

}  // namespace priority::cli
