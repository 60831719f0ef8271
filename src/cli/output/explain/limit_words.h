// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "cli/output/explain/blocker_words.h"

// A limit, for someone who has not read Slurm's manual.
namespace priority::cli {

/// "GrpTRES of account physics"
std::string limit_title(const site::AppliedLimit& applied);

BlockerWords describe_limit(const LiveView& view, const Blocker& outlook);

/// For a limit that Slurm's reason names but that is not in view.
BlockerWords describe_unseen_limit(const LiveView& view, const LiveJob& job);

}  // namespace priority::cli
