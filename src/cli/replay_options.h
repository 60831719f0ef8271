// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "replay/inputs/inputs.h"

namespace priority {

/// The options that `simulate` and `tune` share. They point into `request`.
std::vector<Option> replay_options(ReplayRequest& request);

/// load_inputs(), which on failure tells the user why.
tl::expected<ReplayInputs, Status> load_or_report(const ReplayRequest& request,
                                                  const Invocation& call);

}  // namespace priority
