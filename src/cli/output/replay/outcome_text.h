// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>

#include "cli/command.h"
#include "replay/inputs/inputs.h"
#include "replay/outcome.h"

namespace priority {

/// The outcomes side by side; with `recorded`, what the trace says really happened too.
void print_overview(std::span<const ReplayOutcome> outcomes, bool recorded, const Invocation& call);
/// The same by account and by size. For programs, one table with the overview in it.
void print_breakdown(std::span<const ReplayOutcome> outcomes, const Invocation& call);
/// Skipped jobs and warnings, on standard error.
void print_caveats(const ReplayInputs& study);

}  // namespace priority
