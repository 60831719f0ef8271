// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "priority/grant_keeper.h"
#include "priority/open_runs.h"
#include "replay/workload.h"

namespace priority::replay {

/// Charges a replay's jobs to the books, as the plugin does.
class Meter {
 public:
  /// At `begin` the main ledger holds Workload::usage_held.
  Meter(const Workload& workload, const Context& context, Time begin);

  /// `job` is in the workload's list.
  void start(const Workload::Entry& job, Time now, std::uint32_t restarts = 0);
  void finish(const Workload::Entry& job, Time now);

  /// `now` is not before any earlier call's.
  Usage usage_at(Time now);
  /// What that would give, were no job to start or end before then.
  [[nodiscard]] Usage usage_ahead(Time time) const;

 private:
  [[nodiscard]] std::uint32_t id_of(const Workload::Entry& job) const {
    return static_cast<std::uint32_t>(&job - workload_.jobs.data()) + 1;
  }
  [[nodiscard]] Usage settle(Books& books, OpenRuns& runs, Time now) const;

  const Workload& workload_;
  Context context_;
  Books books_;
  OpenRuns runs_;
  mutable GrantKeeper grants_;  // only a cache
};

}  // namespace priority::replay
