// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/blockers/limit_use.h"
#include "priority/admission.h"

namespace priority::inline analysis {

/// What stops a job, other than waiting its turn. A field that does not apply, or cannot be seen,
/// is empty.
struct Blocker {
  enum class Kind : std::uint8_t {
    kHeld,
    kDependency,
    kBeginTime,
    kPolicy,            ///< a grant or a rule: `stop`, or else only LiveJob::reason_detail tells
    kLimit,             ///< `use`
    kUnseenLimit,       ///< Slurm's reason names a limit that is not in view
    kRule,              ///< of the partition, the QOS or the array; `wait` says which
    kCpusPerNode,       ///< the partition's MaxCPUsPerNode; `use` has only `used` and `needed`
    kOwnReservation,    ///< `reservation` has not begun
    kOtherReservation,  ///< `reservation` has the nodes
    kUnseenMaintenance,
    kPartitionClosed,
    kPartitionEmpty,
    kConstraint,        ///< too few of the partition's nodes meet it
    kNoSuchNodes,       ///< so Slurm's reason says
    kRequiredNodesOut,  ///< `nodes` are out of service, here and in the next two
    kTooFewInService,
    kNodesUnavailable,  ///< so Slurm's reason says
    kUnknown,           ///< only Slurm's reason describes it
  };
  struct OtherJob {
    std::uint32_t id = 0;
    Time end = 0;  ///< by its time limit; 0 if it is not running
  };

  Kind kind = Kind::kUnknown;
  LiveJob::Wait wait = LiveJob::Wait::kTurn;
  std::string_view reason{};  ///< the one that Slurm would give here, where it has not given it
  LimitUse use{};
  const site::Reservation* reservation = nullptr;
  std::vector<std::size_t> nodes{};
  std::vector<OtherJob> jobs{};  ///< that fill the limit, by their ends, or that it depends on
  /// When it stops the job no longer. For a limit: if no other job starts, and those that run go on
  /// to their time limits.
  std::optional<Time> until{};
  std::optional<Stop> stop{};
  std::optional<Time> time_limit{};  ///< a shorter one, which the policy would not stop
};

/// Slurm ends a job that has no time limit a year from its start, so an end further off is none.
inline constexpr Time kFarthestEnd = 360 * kDay;

}  // namespace priority::inline analysis
