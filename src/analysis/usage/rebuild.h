// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "analysis/usage/books.h"

namespace priority::inline analysis {

struct RebuildOptions {
  std::string ledger{};  ///< empty: all of them, and the main one
  bool qos = false;      ///< the QOS's counters too
  bool force = false;    ///< ask slurmdbd also for the days that the receipts should cover
  std::vector<PastJob> running{};  ///< jobs that the books know nothing of, as under multifactor
};

/// Prices every receipt as if the books' policy had always been in force. It first adds the jobs
/// that have none: those of the trace if there is one, and otherwise those of slurmdbd.
Result<UsageChange> rebuild_usage(UsageBooks& books, const RebuildOptions& options);

}  // namespace priority::inline analysis
