// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include "plugin/scoring/scoring.h"
#include "plugin/slurm/compat.h"

namespace priority::plugin {

/// sprio's filters, in the releases that leave them to the plugin. Null matches everything.
struct SprioFilter {
  SlurmList* job_ids = nullptr;
  SlurmList* uids = nullptr;
  const char* partitions = nullptr;  ///< separated by commas
};

/// The rows that `uid` may see, for Slurm to send and free; null if there are none.
/// Takes the job lock unless kSprioHoldsLocks.
SlurmList* sprio_reply(Scoring& scoring, JobIndex& jobs, const SprioFilter& filter, uid_t uid);

}  // namespace priority::plugin
