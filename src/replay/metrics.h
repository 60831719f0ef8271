// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "replay/replay.h"

namespace priority::replay {

/// The jobs that became eligible in [from, until), and that the workload counts.
struct Period {
  Time from = 0;
  Time until = kEndOfTime;

  [[nodiscard]] bool takes(const Workload& workload, const Workload::Entry& job) const {
    return workload.counts(job) && job.eligible >= from && job.eligible < until;
  }
};

/// How some jobs fared. A wait is the seconds from becoming eligible to first starting.
struct Summary {
  std::size_t jobs = 0;
  double mean_wait = 0;
  double median_wait = 0;
  double p95_wait = 0;
  double max_wait = 0;
  double mean_bounded_slowdown = 0;
  double utilization = 0;  ///< their part of all CPU time from the first arrival to the last end
};

/// Each figure of a Summary, with its name in JSON.
inline constexpr std::array<std::pair<std::string_view, double Summary::*>, 6> kSummaryFigures{{
    {"mean_wait", &Summary::mean_wait},
    {"median_wait", &Summary::median_wait},
    {"p95_wait", &Summary::p95_wait},
    {"max_wait", &Summary::max_wait},
    {"mean_bounded_slowdown", &Summary::mean_bounded_slowdown},
    {"utilization", &Summary::utilization},
}};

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

  /// `1`, `2-4` and so on.
  [[nodiscard]] std::string name() const {
    return max_cpus == 1 ? "1" : std::to_string(min_cpus) + "-" + std::to_string(max_cpus);
  }
};

struct Metrics {
  Summary overall;  ///< its utilization includes what other jobs ran in the same time
  Time begin = 0;
  Time end = 0;
  double worst_account_wait = 0;  ///< the highest of the accounts' mean waits
  double fairness = 1;            ///< as measure_fairness() gives it
  double preemptions = 0;
  std::vector<AccountSummary> accounts;  ///< the heaviest first; users, if there are no accounts
  std::vector<SizeSummary> sizes;        ///< the smallest first

  /// Null if it has no job here.
  [[nodiscard]] const AccountSummary* account(std::string_view name) const;
};

/// How close a schedule is to what the trace recorded, over the jobs that have a record.
struct Agreement {
  double mean_absolute_error = 0;  ///< of a job's wait
  double median_absolute_error = 0;
  double correlation = 0;  ///< Pearson's, of the waits; missing if either side has no spread
};

/// max(1, (wait + run) / max(run, 10 s)). All that a preempted job lost counts as wait.
double bounded_slowdown(const JobTimeline& timeline);

/// The tree position that a job is reported under: its account, or its user if there are none.
std::uint32_t reported_under(const Workload& workload, const Workload::Entry& job);

/// Leaves out jobs whose start is unknown.
Metrics measure(const Workload& workload, const Schedule& schedule, const Period& period = {});

/// `record` must have a start for some job of the period.
Agreement compare_with_record(const Workload& workload, const Schedule& schedule,
                              const Schedule& record, const Period& period = {});

}  // namespace priority::replay
