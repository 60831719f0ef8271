// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "replay/inputs/inputs.h"

namespace priority::cli {

/// The options that name a trace and its shares. They point into `request`.
std::vector<Option> trace_options(replay::ReplayRequest& request);

/// Those, and the others that `simulate` and `tune` share.
std::vector<Option> replay_options(replay::ReplayRequest& request);

/// Whether each of `outputs` that is not empty could be written, and is no file that is read.
Result<void> check_outputs(const replay::ReplayRequest& request,
                           const std::vector<std::string>& outputs);

/// load_inputs(), which on failure tells the user why.
tl::expected<replay::ReplayInputs, Status> load_or_report(const replay::ReplayRequest& request,
                                                          const Invocation& call);

}  // namespace priority::cli
