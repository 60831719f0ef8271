// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "priority/settings.h"

namespace priority::site {

/// One limit of an association or QOS. GrpTRESMins=cpu=600 is {kTresMinutes, kGroup, kCpu, 600}.
struct Limit {
  /// What it counts. Times are in minutes and memory in MB, as in sacctmgr.
  enum class Measure : std::uint8_t {
    kJobs,
    kWall,
    kTres,
    kTresMinutes,
    kRunMinutes,  ///< TRES times the time that running jobs have left
    kAccruing,    ///< waiting jobs that earn age
    kSubmitted,   ///< holds no job back: sbatch refuses a job over such a limit
  };
  /// Over what it is counted. An association's MaxJobs is kUser.
  enum class Reach : std::uint8_t { kGroup, kAccount, kUser, kJob, kNode, kJobMinimum };

  Measure measure = Measure::kJobs;
  Reach reach = Reach::kGroup;
  std::uint32_t tres = 0;  ///< a position in Site::tres
  double value = 0;

  bool operator==(const Limit&) const = default;

  [[nodiscard]] bool counts_tres() const {
    return measure == Measure::kTres || measure == Measure::kTresMinutes ||
           measure == Measure::kRunMinutes;
  }
  /// Whether it counts the time for which a job runs.
  [[nodiscard]] bool counts_time() const {
    return measure == Measure::kWall || measure == Measure::kTresMinutes ||
           measure == Measure::kRunMinutes;
  }
  /// Whether it is a budget, which past jobs have drawn on and decay refills.
  [[nodiscard]] bool is_budget() const {
    return reach == Reach::kGroup &&
           (measure == Measure::kWall || measure == Measure::kTresMinutes);
  }
  /// Whether it is about each job by itself, and so has no counter.
  [[nodiscard]] bool is_per_job() const { return reach >= Reach::kJob; }

  /// As sacctmgr spells it: `GrpTRESMins`, `MaxJobsPerUser`.
  [[nodiscard]] std::string name(bool of_qos) const;
};

/// One limit of each kind that Slurm has, with no TRES and no value.
std::span<const Limit> kinds_of_limit();

/// What an association or a QOS means to the scheduler. Names are in lower case.
struct AccountRules {
  std::vector<Limit> limits;
  /// What else is set, and may bear on scheduling: each key with its value.
  std::map<std::string, std::string> unread;

  // Of a QOS only.
  double limit_factor = 0;     ///< scales associations' GrpTRES and MaxTRES; 0 if unset
  double usage_threshold = 0;  ///< the least fair share that may start a job
  std::vector<std::string> preempts;
  std::string preempt_mode;  ///< empty for the cluster's
  Time grace = 0;
  bool over_partition_qos = false;
  bool over_partition_time = false;  ///< as a running controller tells it
  bool usage_factor_safe = false;
  bool no_reserve = false;
  bool relative = false;  ///< its limits on TRES are percentages, until Site::use() converts them
};

}  // namespace priority::site
