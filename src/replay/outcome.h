// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>

#include "replay/history.h"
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

}  // namespace priority
