// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>
#include <string>

#include "replay/inputs/inputs.h"
#include "replay/trust.h"

namespace priority::cli {

/// A CSV row for each job in the first run of each policy. No name in it can act as a spreadsheet's
/// formula.
Result<void> write_jobs_csv(const std::string& path, const Trace& trace,
                            std::span<const replay::ReplayOutcome> outcomes);

/// One page that needs no network. The outcomes must have histories.
Result<void> write_report(const std::string& path, const replay::ReplayInputs& study,
                          std::span<const replay::ReplayOutcome> outcomes,
                          const std::optional<replay::Match>& match);

}  // namespace priority::cli
