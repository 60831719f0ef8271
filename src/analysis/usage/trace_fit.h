// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/usage/books.h"
#include "priority/trace.h"

// Whether a trace is a true and whole account of what the controller has seen.
namespace priority {

/// An error if the trace's times cannot be the controller's, as when it is from another time zone.
Result<void> check_times(const UsageBooks& books, const Trace& trace);

/// A warning, if over 1% of the main ledger's usage is of holders who keep none in `after`.
std::vector<std::string> missing_holders(const UsageBooks& before, const UsageBooks& after);

/// The earliest start and the earliest end of a trace's runs.
struct TraceBeginning {
  Time first_start;
  Time first_end;
};

/// How a trace begins too late for the usage that was rebuilt from it.
struct Shortfall {
  std::string text;
  bool loses_usage;  ///< seen to, and not only feared to
};

/// For a named ledger, or with no name the main one.
std::optional<Shortfall> ledger_shortfall(const UsageBooks& before, UsageBooks& after,
                                          const std::string& name, TraceBeginning trace);

/// A NoDecay QOS has its whole history, however soon the rest decays or is reset.
std::optional<Shortfall> lasting_qos_shortfall(const UsageBooks& before, const UsageBooks& after,
                                               TraceBeginning trace);

}  // namespace priority
