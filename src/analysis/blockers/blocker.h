// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "priority/settings.h"
#include "priority/table.h"

namespace priority {

/// What stops a job, other than waiting its turn. A field that does not apply, or cannot be seen,
/// is empty or missing.
struct Blocker {
  enum class Kind : std::uint8_t { kLimit, kReservation, kDependency, kHeld, kBeginTime, kNodes };
  struct OtherJob {
    std::uint32_t id = 0;
    Time end = 0;  ///< by its time limit; 0 if it is not running
  };

  Kind kind = Kind::kLimit;
  /// What stops it, until when, and what could be changed. The first can stand alone.
  std::vector<std::string> sentences{};

  std::string limit{};  ///< as sacctmgr or slurm.conf names it
  std::string tres{};   ///< the one that the limit counts
  std::string owner{};  ///< a name
  std::string
      owner_kind{};  ///< account, user, qos, partition_qos, partition, reservation, admin...
  /// In the limit's own units: minutes for time, and MB for memory.
  double value = kMissing;
  double used = kMissing;
  double needed = kMissing;
  std::vector<OtherJob> jobs{};  ///< that fill the limit, by their ends, or that it depends on
  std::optional<Time> from{};
  std::optional<Time> until{};
  std::optional<Time> longest_time_limit{};  ///< seconds that would fit before a reservation

  [[nodiscard]] std::string_view kind_name() const {
    constexpr std::array<std::string_view, 6> kNames{"limit", "reservation", "dependency",
                                                     "held",  "begin_time",  "nodes"};
    return kNames.at(static_cast<std::size_t>(kind));
  }
};

}  // namespace priority
