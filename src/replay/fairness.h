// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "replay/metrics.h"

namespace priority::replay {

/// How well delivery followed shares, among those who had jobs waiting: from 0 to 1.
///
/// Whenever two or more accounts have a job waiting, the billing that runs for them is due to each
/// in proportion to its shares. The result is 1 less the part of all that billing which, over the
/// period, went to one account though due to another. It is 1 if accounts never waited together.
double measure_fairness(const Workload& workload, const Schedule& schedule, const Period& period);

}  // namespace priority::replay
