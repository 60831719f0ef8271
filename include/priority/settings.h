// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "priority/result.h"

namespace priority {

/// The sprio columns that a formula can define. All but kSite have a weight.
enum Column : std::uint8_t { kAge, kAssoc, kFairshare, kJobSize, kPartition, kQos, kSite };
inline constexpr std::size_t kWeightedColumns = 6;
inline constexpr std::size_t kColumns = 7;

/// Each column's key in PriorityParameters.
inline constexpr std::array<std::string_view, kColumns> kColumnNames{
    "age", "assoc", "fairshare", "jobsize", "partition", "qos", "site"};

/// PriorityFlags. DEPTH_OBLIVIOUS implies NO_FAIR_TREE; NO_NORMAL_ALL sets the four no_normal_*.
struct Flags {
  bool accrue_always = false;
  bool calculate_running = false;
  bool depth_oblivious = false;
  bool no_fair_tree = false;
  bool incr_only = false;
  bool max_tres = false;
  bool max_tres_gres = false;
  bool no_normal_assoc = false;
  bool no_normal_part = false;
  bool no_normal_qos = false;
  bool no_normal_tres = false;
  bool small_relative_to_time = false;

  bool operator==(const Flags&) const = default;
};

/// PriorityUsageResetPeriod, numbered as in Slurm's API.
enum class ResetPeriod : std::uint8_t {
  kNone,
  kNow,
  kDaily,
  kWeekly,
  kMonthly,
  kQuarterly,
  kYearly
};

inline constexpr Time kDay = 86400;
inline constexpr double kSecondsInHour = 3600;

/// slurm.conf's priority settings, with Slurm's defaults. Durations are seconds.
struct Settings {
  std::array<std::uint32_t, kWeightedColumns> weights{};  ///< PriorityWeight*, by Column
  std::string tres_weights;                               ///< PriorityWeightTRES
  std::string parameters;                                 ///< PriorityParameters
  Flags flags;
  Time half_life = 7 * kDay;  ///< 0: usage does not decay
  Time max_age = 7 * kDay;
  Time calc_period = 300;
  ResetPeriod reset_period = ResetPeriod::kNone;
  bool favor_small = false;
  std::uint32_t dampening = 1;  ///< FairShareDampeningFactor
  /// The file that `file=` names in `parameters`, as UTF-8. Whoever compiles them reads it first.
  std::optional<std::string> policy_text{};
  std::string policy_fault{};  ///< why there is no text, if it could not be read

  bool operator==(const Settings&) const = default;
};

}  // namespace priority
