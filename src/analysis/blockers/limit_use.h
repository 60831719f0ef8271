// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "live/view.h"

namespace priority::inline analysis {

/// A limit that governs one row, with how full it is.
struct LimitUse : site::AppliedLimit {
  double used = 0;      ///< 0 for a limit on each job
  double promised = 0;  ///< of a budget that must cover whole jobs: what running ones may yet use
  double needed = 0;    ///< what the job would add
  bool covers_whole_job = true;  ///< if not, a budget stops jobs only once it is spent

  /// Whether it would stop the job with `taken` in use and promised.
  [[nodiscard]] bool stops_at(double taken) const;
  [[nodiscard]] bool stops() const { return stops_at(used + promised); }
};

/// The least that the row's job needs of the limit, if it has `tres`.
double need_of(const LiveView& view, const site::Limit& limit, std::uint32_t row,
               std::span<const std::uint64_t> tres);

/// In their order of precedence. `companions` are the rows that must start together with this one:
/// the other components of a heterogeneous job.
std::vector<LimitUse> limit_uses(const LiveView& view, std::uint32_t row,
                                 std::span<const std::uint32_t> companions = {});

/// Whether the job of `other` adds to the counter that `applied` tests the job of `row` against.
bool shares_counter(const LiveView& view, const site::AppliedLimit& applied, std::uint32_t row,
                    std::uint32_t other);

/// The kind of limit that one of Slurm's reasons names. It does not say whose.
struct LimitReason {
  site::Limit limit;
  bool of_qos = false;
  std::string family;  ///< `cpu`, `mem`, `gres`...; empty if the reason has none

  static std::optional<LimitReason> parse(std::string_view reason);

  [[nodiscard]] bool names(const site::AppliedLimit& applied, const TresNames& tres) const;
};

}  // namespace priority::inline analysis
