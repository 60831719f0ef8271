// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "replay/replay.h"

namespace priority {

/// How some jobs fared. A wait is the seconds from becoming eligible to starting.
struct Summary {
  std::size_t jobs = 0;
  double mean_wait = 0;
  double median_wait = 0;
  double p95_wait = 0;
  double max_wait = 0;
  double mean_bounded_slowdown = 0;
  double utilization = 0;  ///< their part of all CPU time from the first arrival to the last end
};

struct AccountSummary {
  std::string name;
  std::uint32_t position = 0;  ///< in the tree
  Summary summary;             ///< of its own jobs
  double usage = 0;            ///< its part of all billing, with its sub-accounts'
  double shares = 0;           ///< its part of the cluster
};

struct SizeSummary {
  std::int64_t min_cpus = 0;
  std::int64_t max_cpus = 0;
  Summary summary;
};

struct Metrics {
  Summary overall;
  Time begin = 0;
  Time end = 0;
  double worst_account_wait = 0;         ///< the highest of the accounts' mean waits
  std::vector<AccountSummary> accounts;  ///< the heaviest first; users, if there are no accounts
  std::vector<SizeSummary> sizes;        ///< the smallest first
};

/// How close a schedule is to what the trace recorded, over the jobs that have a record.
struct Agreement {
  Summary recorded;
  double mean_absolute_error = 0;  ///< of a job's wait
  double median_absolute_error = 0;
  double correlation = 0;  ///< Pearson's, of the waits; missing if either side has no spread
};

/// max(1, (wait + run) / max(run, 10 s))
double bounded_slowdown(Time wait, Time run);

/// The tree position that a job is reported under: its account, or its user if there are none.
std::uint32_t reported_under(const Workload& workload, const Workload::Entry& job);

Metrics measure(const Workload& workload, const Schedule& schedule);

std::optional<Agreement> compare_with_record(const Trace& trace, const Workload& workload,
                                             const Schedule& schedule);

}  // namespace priority
