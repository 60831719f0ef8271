// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "replay/workload.h"

namespace priority::replay {

/// What the recorded starts themselves show that no replay can imitate, in a sentence each.
std::vector<std::string> leads_in_record(const Workload& workload);

}  // namespace priority::replay
