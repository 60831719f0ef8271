// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "priority/snapshot.h"
#include "priority/stop_prefix.h"

namespace priority {

/// Why a job may not start.
struct Stop {
  enum class Kind : std::uint8_t {
    kRule,
    kNoGrant,  ///< a holder has rows, but none in force
    kNoRoom,
    kNoTimeLimit,
    kNoPrice,
  };

  Kind kind = Kind::kRule;
  std::uint32_t index = 0;    ///< in Parameters::rules, or else in Parameters::ledgers
  std::uint32_t balance = 0;  ///< in that ledger's GrantBalances::all
  double cost = 0;            ///< to that holder, with the job's other components
  double room = 0;            ///< that the holder has; below 0 if it is past its limit

  /// For squeue, with kStopPrefix. It has no figures, since others can read it.
  [[nodiscard]] std::string reason(const Policy& policy) const;
};

/// Says which jobs the grants and rules let start. It goes by a snapshot, which must outlive it,
/// and by the starts that it has been told of since. Not thread-safe; copyable.
class Admission {
 public:
  explicit Admission(const Snapshot& snapshot);

  /// Rules and charges read the clock at this time.
  void set_time(Time now);

  /// Takes a started job's cost for that many seconds from its holders. `job.tres` is what it got.
  void book(const Job& job, const Placement& row, double seconds);

  /// Nothing if the job may start in this row. `components` are those of a heterogeneous job that
  /// wait, and may include this one; each other counts in its cheapest row.
  [[nodiscard]] std::optional<Stop> judge(const Job& job, const Placement& row,
                                          std::span<const Job> components = {}) const;
  /// For one job, or the waiting components of a heterogeneous one: nothing if each may start in
  /// some row, and otherwise why one may not in its first.
  [[nodiscard]] std::optional<Stop> judge_whole(std::span<const Job> components) const;

  /// Whether anything could stop a job of this association.
  [[nodiscard]] bool concerns(std::uint32_t association) const;

 private:
  [[nodiscard]] Snapshot::ScoredRow subject_of(const Job& job, const Placement& row) const;
  [[nodiscard]] std::span<const std::uint32_t> holders_of(std::size_t ledger,
                                                          std::uint32_t association) const;
  [[nodiscard]] std::optional<Stop> judge_in(std::uint32_t ledger, const Job& job,
                                             const Placement& row,
                                             std::span<const Job> components) const;

  const Snapshot* snapshot_;
  Time now_;
  Snapshot::Present present_;
  bool rules_stop_;
  std::vector<std::vector<double>> rooms_;  // by ledger and balance; empty if it stops nothing
};

}  // namespace priority
