// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "priority/result.h"
#include "priority/settings.h"

namespace priority::inline live {

/// What slurmdbd has of one cluster's past.
class Database {
 public:
  /// The columns of job_rows(), as sacct names them.
  static constexpr std::string_view kHeader =
      "JobID|JobIDRaw|User|Account|Partition|QOS|Submit|Eligible|Start|End|ElapsedRaw|Timelimit|"
      "ReqTRES|AllocTRES|Reservation|WCKey|Constraints|State|SubmitLine\n";

  /// What slurmdbd.conf allows the caller.
  struct Access {
    /// From Slurm 26.05 slurmdbd does not show its PrivateData, so this is empty for most users.
    std::optional<bool> sees_all_jobs;
    std::string purge_after;  ///< PurgeJobAfter as slurmdbd shows it: `NONE`, `12 months`
  };

  /// Call read_live() first.
  static Result<std::unique_ptr<Database>> open(const std::string& cluster);

  virtual ~Database() = default;

  virtual Result<Access> access() = 0;

  /// Gives `take` a line for each run that waited or ran in the period, unless the previous call
  /// gave it already. A line has no command line, only reduce_submit_line() of it.
  virtual Result<void> job_rows(Time from, Time until,
                                const std::function<void(const std::string&)>& take) = 0;

  /// Whether job_rows() has given a job that PrivateData=jobs would have hidden. Call access()
  /// first.
  [[nodiscard]] virtual bool has_given_others_jobs() const = 0;

  virtual Result<std::int64_t> count_reservations(Time from, Time until) = 0;
  virtual Result<std::int64_t> count_node_outages(Time from, Time until) = 0;
};

/// The time from which slurmdbd still has every job, given Access::purge_after; 0 if it purges
/// none.
Time purged_before(std::string_view purge_after, Time now);

/// The running cluster in libslurm's own words, which are also scontrol's.
struct ShownCluster {
  std::string config;
  std::string nodes;  ///< a line each, here and below
  std::string partitions;
  std::string topology;  ///< empty if it has none
};

/// Call read_live() first.
Result<ShownCluster> show_cluster();

/// The value of a key in the text of `show config`; empty if it has none.
std::string_view shown_setting(std::string_view config, std::string_view key);

}  // namespace priority::inline live
