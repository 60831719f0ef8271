// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/blockers/blocker.h"

namespace priority::cli {

/// A Blocker for people and for JSON. A field that does not apply, or cannot be seen, is empty or
/// missing.
struct BlockerWords {
  std::string_view kind = "limit";
  // Sentences, of which `why` can stand alone.
  std::string why{};
  std::string when{};
  std::string remedy{};
  std::vector<std::string> details{};

  std::string limit{};       ///< as sacctmgr or slurm.conf names it
  std::string tres{};        ///< the one that the limit counts
  std::string owner{};       ///< a name
  std::string owner_kind{};  ///< account, user, qos, partition_qos, partition, reservation...
  /// In the limit's own units: minutes for time, and MB for memory.
  double value = kMissing;
  double used = kMissing;
  double needed = kMissing;

  std::optional<Time> from{};
  std::optional<Time> until{};
  std::optional<Time> longest_time_limit{};  ///< seconds that would fit before a reservation

  /// All the sentences.
  [[nodiscard]] std::string message() const;
};

inline constexpr std::string_view kWaitingIsNoUse = "Waiting will not help.";

/// "2027-03-31T14:05:00 (in 3d 4h)"
std::string time_ahead(const LiveView& view, Time time);

BlockerWords describe(const LiveView& view, std::uint32_t row, const Blocker& blocker);

}  // namespace priority::cli
