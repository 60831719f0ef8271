// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>

#include "analysis/setup/comparison.h"
#include "cli/command.h"

namespace priority::cli {

/// Adds to what the controller has told.
using ViewChange = std::function<Result<void>(LiveView& view)>;

/// The running cluster, with `change`, or else --conf and --set, as the wanted settings. It reads
/// all the jobs too if a policy needs them. Null after it has said why.
std::unique_ptr<LiveComparison> open_cluster(const Invocation& call, Detail detail,
                                             ConfChange change = {}, const ViewChange& amend = {});

/// For a second reading: waits a moment, so that a recalculation under way can end.
Result<LiveView> read_again();

/// Adds an alert if --conf or --set change anything.
void alert_if_changed(const Setup& setup, Caveats& caveats);

}  // namespace priority::cli
