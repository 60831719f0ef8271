// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "analysis/usage/books.h"
#include "priority/trace.h"

namespace priority {

struct RebuildOptions {
  std::string ledger{};  ///< empty: all of them, and the main one
  bool qos = false;      ///< the QOS's counters too
  bool force = false;    ///< though the trace is too short
  Time written = 0;      ///< when the trace's file was; no job that ended later is in it
};

/// Usage as it would be had the trace's jobs run under the books' policy. What was charged after
/// the trace stays, and the log's refunds and adjustments are made again.
Result<UsageChange> rebuild_usage(const UsageBooks& books, const Trace& trace,
                                  const RebuildOptions& options);

}  // namespace priority
