// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/output/explain/blocker_words.h"

namespace priority::cli {

/// For a Blocker of the kind kPolicy, whose Stop was found with this snapshot.
BlockerWords describe_stop(const LiveView& view, const Snapshot& snapshot, const LiveJob& job,
                           const Blocker& blocker);

}  // namespace priority::cli
