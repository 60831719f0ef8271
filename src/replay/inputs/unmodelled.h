// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "replay/inputs/site_folder.h"
#include "replay/slurm/site.h"
#include "replay/workload.h"

namespace priority {

/// Adds to the workload's `not_modelled` what the trace and the site's files show to be in use,
/// and its model leaves out. The easy model leaves out more.
void list_unmodelled(const Trace& trace, const SlurmSite& site, const SiteFolder::Facts& facts,
                     Workload& workload);

}  // namespace priority
