// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>

#include "analysis/live_comparison.h"
#include "cli/command.h"

namespace priority {

/// The running cluster, with --conf and --set as the wanted settings. Null after it has said why.
std::unique_ptr<LiveComparison> open_cluster(const Invocation& call, Detail detail);

}  // namespace priority
