// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <span>

#include "replay/workload.h"
#include "site/files/site_folder.h"

namespace priority::replay {

/// What is known of the time before a trace.
struct BeforeTrace {
  site::SiteFolder::Facts facts;
  std::span<const double> usage;  ///< sshare's RawUsage, by association id less one
  std::optional<Time> warm_up;    ///< as the user gave it
  bool ran_under_slurm = true;    ///< if not, its recorded waits may differ for other reasons
};

/// How all the replays of a trace begin.
struct Beginning {
  Time counted_from = 0;
  std::vector<std::pair<std::uint32_t, double>> usage_held;
  std::vector<std::string> notes;
};

/// `workload` should be of the policy that was in force. Fails if a warm-up leaves no job.
Result<Beginning> choose_beginning(const Workload& workload, const BeforeTrace& known);

}  // namespace priority::replay
