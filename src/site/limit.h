// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace priority {

/// One limit of an association or QOS. GrpTRESMins=cpu=600 is {kTresMinutes, kGroup, kCpu, 600}.
struct LiveLimit {
  /// What it counts. Times are in minutes and memory in MB, as in sacctmgr.
  enum class Measure : std::uint8_t {
    kJobs,
    kWall,
    kTres,
    kTresMinutes,
    kRunMinutes,  ///< TRES times the time that running jobs have left
    kAccruing,    ///< waiting jobs that earn age
    kSubmitted,   ///< only ever in Slurm's reasons: sbatch refuses a job over such a limit
  };
  /// Over what it is counted. An association's MaxJobs is kUser.
  enum class Reach : std::uint8_t { kGroup, kAccount, kUser, kJob, kNode, kJobMinimum };

  Measure measure = Measure::kJobs;
  Reach reach = Reach::kGroup;
  std::uint32_t tres = 0;
  double value = 0;

  bool operator==(const LiveLimit&) const = default;

  [[nodiscard]] bool counts_tres() const {
    return measure == Measure::kTres || measure == Measure::kTresMinutes ||
           measure == Measure::kRunMinutes;
  }
  /// Whether it is a budget, which past jobs have drawn on and decay refills.
  [[nodiscard]] bool is_budget() const {
    return reach == Reach::kGroup &&
           (measure == Measure::kWall || measure == Measure::kTresMinutes);
  }
};

/// The controller's counts for some set of jobs, in the units of LiveLimit.
struct LiveLoad {
  double jobs = 0;
  double accruing = 0;
  double wall = 0;
  std::vector<double> tres;
  std::vector<double> tres_minutes;
  std::vector<double> run_minutes;

  [[nodiscard]] double of(LiveLimit::Measure measure, std::uint32_t at) const;
};

/// The limits that an association or QOS has, and what counts against them.
struct LiveLimits {
  std::vector<LiveLimit> set;
  LiveLoad group;

  // Of a QOS only.
  std::map<std::uint32_t, LiveLoad> users;  ///< by uid
  std::map<std::string, LiveLoad, std::less<>> accounts;
  double limit_factor = 0;     ///< scales associations' GrpTRES and MaxTRES; 0 if unset
  double usage_threshold = 0;  ///< the least fair share that may start a job
  bool over_partition_qos = false;
  bool usage_factor_safe = false;
};

}  // namespace priority
