// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "replay/replay.h"

namespace priority::replay {

/// replay() with EASY backfill over pooled resources. The scheduler acts at once, and the first
/// recalculation is at the first arrival.
Schedule replay_easy(const Workload& workload, std::shared_ptr<const Policy> policy,
                     const ReplayOptions& options);

}  // namespace priority::replay
