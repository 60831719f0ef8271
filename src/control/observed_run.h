// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>

#include "priority/run.h"

namespace priority::inline control {

/// A run, as the plugin found it in a job's record.
struct ObservedRun {
  Run run;
  std::uint32_t uid = 0;
  std::uint32_t time_limit = 0;  ///< minutes, as Slurm counts them in GrpTRESRunMins
  bool reported = false;         ///< Slurm has told a priority plugin of its end
};

/// A run of which something is new.
struct Sighting : DetailedRun {
  bool reported = false;  ///< an earlier priority plugin was told of its end
};

}  // namespace priority::inline control
