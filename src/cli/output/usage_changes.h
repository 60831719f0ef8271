// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "analysis/usage/books.h"
#include "cli/command.h"

namespace priority::cli {

struct UsageOutcome {
  std::string id;  ///< empty unless it was applied
  std::string tres;
  std::vector<MovedUsage> moved;
  std::vector<std::string> warnings;
};

/// Before and after, and the warnings. With --json all that goes to standard error.
void print_usage_preview(const UsageOutcome& outcome, const Invocation& call);
void print_usage_outcome(const UsageOutcome& outcome, const Invocation& call);
void print_usage_log(const UsageLog& log, const Invocation& call);

}  // namespace priority::cli
