// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "analysis/blockers/limit_outlook.h"

// A limit, for someone who has not read Slurm's manual.
namespace priority {

/// "GrpTRES of account physics"
std::string limit_title(const AppliedLimit& applied);

Blocker describe_limit(const LiveComparison& comparison, const AppliedLimit& applied,
                       const LimitOutlook& outlook);

/// For a limit that Slurm names but that is not in view.
Blocker describe_unseen_limit(const LiveView& view, const LiveJob& job, const LimitReason& reason);

}  // namespace priority
