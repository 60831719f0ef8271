// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <span>
#include <string>

#include "cli/output/json_writer.h"
#include "replay/history.h"
#include "replay/inputs/inputs.h"
#include "replay/metrics.h"

namespace priority {

/// A workload, replayed under a policy and measured. The workload must outlive it.
struct ReplayOutcome {
  std::string name;
  const Workload* workload = nullptr;
  std::shared_ptr<const Policy> policy;
  Schedule schedule;
  Gaps gaps{};
  Metrics metrics;
  std::optional<Agreement> agreement;
  std::optional<History> history;

  /// Fills in the rest from the first three. A history is kept if `history` is set.
  void run(const Trace& trace);

  /// A sentence for each formula that lacked a value.
  [[nodiscard]] std::vector<std::string> warnings() const;
};

/// Adds its fields to the open object.
void write_outcome(const ReplayOutcome& outcome, JsonWriter& json);

/// The outcomes side by side; with `recorded`, what the trace says really happened too.
void print_overview(std::span<const ReplayOutcome> outcomes, bool recorded, const Invocation& call);
/// The same by account and by size. For programs, one table with the overview in it.
void print_breakdown(std::span<const ReplayOutcome> outcomes, const Invocation& call);
/// Skipped jobs and warnings, on standard error.
void print_caveats(const ReplayInputs& study);

}  // namespace priority
