// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>

#include "analysis/quote/job_request.h"
#include "live/view.h"

namespace priority::inline analysis {

/// Adds the job that the controller would make of the request, as the view's last. It fails where
/// sbatch would refuse the job's partition, account, QOS, reservation or names of nodes.
Result<void> add_quoted_job(const JobRequest& request, std::uint32_t uid, const std::string& user,
                            LiveView& view);

}  // namespace priority::inline analysis
