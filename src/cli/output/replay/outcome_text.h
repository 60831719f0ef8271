// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>

#include "cli/command.h"
#include "cli/output/text.h"
#include "replay/inputs/inputs.h"
#include "replay/trust.h"

namespace priority::cli {

/// print_line(), folded at spaces on a terminal.
void print_paragraph(std::string_view text, Style style = Style::kPlain);

/// The match with what happened, the warm-up and what is not modelled. For programs, on standard
/// error.
void print_trust(const replay::ReplayInputs& inputs, const std::optional<replay::Match>& match,
                 const replay::ReplayOutcome& first, const Invocation& call);
/// Which model made the figures, and from how many runs.
std::string describe_runs(const replay::ReplayOutcome& outcome);

/// The outcomes side by side; with `recorded`, what the trace says really happened too.
void print_overview(std::span<const replay::ReplayOutcome> outcomes, bool recorded,
                    const Invocation& call);
/// The same by account and by size. For programs, one table with the overview in it.
void print_breakdown(std::span<const replay::ReplayOutcome> outcomes, const Invocation& call);
/// Skipped jobs and warnings, on standard error.
void print_caveats(const replay::ReplayInputs& study);

}  // namespace priority::cli
