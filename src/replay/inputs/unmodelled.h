// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "replay/workload.h"
#include "site/files/site_folder.h"

namespace priority::replay {

/// Adds to the workload's `not_modelled` what the trace and the site's files show to be in use,
/// and its model leaves out. The easy model leaves out more.
void list_unmodelled(const Trace& trace, const ReplaySetup& site,
                     const site::SiteFolder::Facts& facts, Workload& workload);

}  // namespace priority::replay
