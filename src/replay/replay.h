// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <vector>

#include "replay/workload.h"

namespace priority {

/// When each job of a workload starts.
using Schedule = std::vector<Time>;

/// Sees each recalculation. Those that could change nothing are left out.
using Observer = std::function<void(const Snapshot&)>;

/// By Column: the jobs for which its formula had no value when they arrived.
using Gaps = std::array<std::size_t, kColumns>;

/// Runs a workload on an empty machine with no usage. As in the plugin, a job is scored when it
/// arrives and at each recalculation; the first of those is at the first arrival.
///
/// `policy` may differ from the workload's own in its weights and durations only.
Schedule replay(const Workload& workload, std::shared_ptr<const Policy> policy,
                const Observer& observe = {}, Gaps* gaps = nullptr);

}  // namespace priority
