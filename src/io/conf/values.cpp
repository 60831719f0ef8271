// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/conf/values.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "priority/calendar.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

struct FlagName {
  std::string_view name;
  bool Flags::*member;
};
constexpr std::array<FlagName, 12> kFlagNames{{
    {"ACCRUE_ALWAYS", &Flags::accrue_always},
    {"CALCULATE_RUNNING", &Flags::calculate_running},
    {"DEPTH_OBLIVIOUS", &Flags::depth_oblivious},
    {"NO_FAIR_TREE", &Flags::no_fair_tree},
    {"INCR_ONLY", &Flags::incr_only},
    {"MAX_TRES", &Flags::max_tres},
    {"MAX_TRES_GRES", &Flags::max_tres_gres},
    {"NO_NORMAL_ASSOC", &Flags::no_normal_assoc},
    {"NO_NORMAL_PART", &Flags::no_normal_part},
    {"NO_NORMAL_QOS", &Flags::no_normal_qos},
    {"NO_NORMAL_TRES", &Flags::no_normal_tres},
    {"SMALL_RELATIVE_TO_TIME", &Flags::small_relative_to_time},
}};

constexpr std::array<std::string_view, 7> kPeriodNames{"NONE",    "NOW",       "DAILY", "WEEKLY",
                                                       "MONTHLY", "QUARTERLY", "YEARLY"};

bool means_unlimited(std::string_view text) {
  return equals_ignoring_case(text, "UNLIMITED") || equals_ignoring_case(text, "INFINITE");
}

Result<ResetPeriod> parse_period(std::string_view text) {
  for (std::size_t i = 0; i < kPeriodNames.size(); ++i) {
    if (equals_ignoring_case(text, kPeriodNames[i])) return static_cast<ResetPeriod>(i);
  }
  const std::vector<std::string> names(kPeriodNames.begin(), kPeriodNames.end());
  return failure(quote(text) + " is not NONE, NOW, DAILY, WEEKLY, MONTHLY, QUARTERLY or YEARLY" +
                 suggestion(text, names));
}

// What Slurm takes in silence, though it can hardly have been meant.
std::vector<std::string> doubts_about(const std::string& key, const std::string& value) {
  std::vector<std::string> doubts;
  if (key == "PriorityFlags") {
    std::vector<std::string> known{"FAIR_TREE", "NO_NORMAL_ALL"};
    for (const FlagName& flag : kFlagNames) known.emplace_back(flag.name);
    for (const std::string_view word : split(value, ',')) {
      const auto same = [&](const std::string& name) { return equals_ignoring_case(name, word); };
      if (std::any_of(known.begin(), known.end(), same) || doubts.size() > known.size()) continue;
      doubts.push_back(quote(word) + " is not a flag, and Slurm will not say so" +
                       suggestion(word, known));
    }
  }
  const auto minutes = parse_number(value).value_or(0);
  if ((key == "PriorityMaxAge" || key == "PriorityDecayHalfLife") && minutes > 0 && minutes < 60) {
    doubts.push_back(value + " means " + value + " minutes; for days write " + value +
                     "-0, and for minutes " + value + ":00");
  }
  if (key.starts_with("PriorityWeight") && value.size() > 2 && value[0] == '0' && minutes >= 8) {
    doubts.push_back("Slurm reads " + value + " as octal; drop the leading zero");
  }
  return doubts;
}

void set_tracked_tres(std::string_view list, SlurmConf& conf) {
  conf.tres = default_tres();
  conf.tres_known = true;
  for (const std::string_view name : split(list, ',')) {
    constexpr std::size_t kMaxTres = 4096;
    if (conf.tres.size() < kMaxTres && !find_tres(conf.tres, name))
      conf.tres.push_back(lower(name));
  }
}

Result<void> store_setting(const std::string& key, const std::string& value, SlurmConf& conf) {
  Settings& settings = conf.settings;
  const Settings defaults;
  const auto store = [&]<class T>(T& field, T fallback, const auto& parsed) -> Result<void> {
    if (!value.empty() && !parsed) return failure(parsed.error());
    field = value.empty() ? fallback : static_cast<T>(*parsed);
    return {};
  };
  for (std::size_t column = 0; column < kWeightedColumns; ++column) {
    if (key != kWeightKeys[column]) continue;
    return store(settings.weights[column], 0U, parse_conf_integer(value, 0xffffffff));
  }
  if (key == "FairShareDampeningFactor") {
    return store(settings.dampening, defaults.dampening, parse_conf_integer(value, 0xffff));
  }
  if (key == "PriorityDecayHalfLife") {
    return store(settings.half_life, defaults.half_life, parse_conf_time(value));
  }
  if (key == "PriorityMaxAge") {
    return store(settings.max_age, defaults.max_age, parse_conf_time(value));
  }
  if (key == "PriorityCalcPeriod") {
    auto period = parse_conf_time(value);
    if (period && (*period == 0 || *period == kUnlimitedTime)) {
      period = failure(quote(value) + " is not a period; the shortest is 1 (a minute)");
    }
    return store(settings.calc_period, defaults.calc_period, period);
  }
  if (key == "PriorityFavorSmall") {
    return store(settings.favor_small, false, parse_conf_boolean(value));
  }
  if (key == "PriorityUsageResetPeriod") {
    return store(settings.reset_period, defaults.reset_period, parse_period(value));
  }
  if (key == "PriorityFlags") settings.flags = parse_flags(value);
  if (key == "PriorityParameters") settings.parameters = value;
  if (key == "PriorityWeightTRES") settings.tres_weights = value;
  if (key == "PriorityType") conf.priority_type = value;
  if (key == "PrioritySiteFactorPlugin") conf.site_factor_plugin = value;
  if (key == "ClusterName") conf.cluster_name = value;
  if (key == "SelectTypeParameters") conf.select_parameters = value;
  if (key == "AccountingStorageType") conf.storage_type = value;
  if (key == "AccountingStorageTRES") set_tracked_tres(value, conf);
  if (key == "StateSaveLocation") conf.state_save_location = value;
  return {};
}

}  // namespace

Result<std::uint64_t> parse_conf_integer(const std::string& text, std::uint64_t largest) {
  if (means_unlimited(text)) return largest;
  char* end = nullptr;
  errno = 0;
  const std::uint64_t number = std::strtoull(text.c_str(), &end, 0);
  const std::string suffix = lower(end);
  if (end == text.c_str() || (!suffix.empty() && (suffix != "k" || largest <= 0xffff))) {
    return failure(quote(text) + " is not a whole number; write digits only");
  }
  const std::uint64_t unit = suffix.empty() ? 1 : 1024;
  if (text.starts_with('-') || errno == ERANGE || number > largest / unit) {
    return failure(quote(text) + " is not between 0 and " + std::to_string(largest));
  }
  return number * unit;
}

Result<bool> parse_conf_boolean(std::string_view text) {
  const std::string word = lower(text);
  if (word == "yes" || word == "up" || word == "true" || word == "1") return true;
  if (word == "no" || word == "down" || word == "false" || word == "0") return false;
  return failure(quote(text) + " is neither YES nor NO");
}

Result<Time> parse_conf_time(std::string_view text) {
  if (text == "-1" || means_unlimited(text)) return kUnlimitedTime;
  const auto seconds = parse_slurm_time(text);
  if (seconds && *seconds > 0x7fffffff) return failure(quote(text) + " is over 68 years");
  if (seconds) return (*seconds + 59) / 60 * 60;
  const auto meant = parse_duration(text);
  return failure(quote(text) + " is not a time as Slurm writes it; " +
                 (meant ? "did you mean " + format_slurm_time(*meant) + "?"
                        : "use minutes, hours:minutes:seconds or days-hours"));
}

std::string format_slurm_time(Time seconds) {
  if (seconds == kUnlimitedTime) return "UNLIMITED";
  const auto pad = [](Time part) { return (part < 10 ? "0" : "") + std::to_string(part); };
  return (seconds >= kDay ? std::to_string(seconds / kDay) + "-" : "") + pad(seconds / 3600 % 24) +
         ":" + pad(seconds / 60 % 60) + ":" + pad(seconds % 60);
}

Flags parse_flags(std::string_view text) {
  // Slurm looks for each name anywhere in the text.
  const std::string words = lower(text);
  const auto has = [&](std::string_view name) { return words.find(lower(name)) != words.npos; };
  Flags flags;
  for (const FlagName& flag : kFlagNames) {
    flags.*flag.member =
        has(flag.name) || (flag.name.starts_with("NO_NORMAL") && has("NO_NORMAL_ALL"));
  }
  flags.no_fair_tree |= flags.depth_oblivious;
  flags.max_tres &= !flags.max_tres_gres;
  return flags;
}

std::vector<std::pair<std::string, std::string>> describe_settings(const Settings& settings) {
  std::string flags;
  for (const FlagName& flag : kFlagNames) {
    if (settings.flags.*flag.member) flags.append(flags.empty() ? "" : ",").append(flag.name);
  }
  std::vector<std::pair<std::string, std::string>> lines;
  for (std::size_t column = 0; column < kWeightedColumns; ++column) {
    lines.emplace_back(kWeightKeys[column], std::to_string(settings.weights[column]));
  }
  lines.emplace_back("PriorityWeightTRES", settings.tres_weights);
  lines.emplace_back("PriorityParameters", settings.parameters);
  lines.emplace_back("PriorityFlags", flags);
  lines.emplace_back("PriorityDecayHalfLife", format_slurm_time(settings.half_life));
  lines.emplace_back("PriorityMaxAge", format_slurm_time(settings.max_age));
  lines.emplace_back("PriorityCalcPeriod", format_slurm_time(settings.calc_period));
  lines.emplace_back("PriorityUsageResetPeriod",
                     kPeriodNames.at(static_cast<std::size_t>(settings.reset_period)));
  lines.emplace_back("PriorityFavorSmall", settings.favor_small ? "YES" : "NO");
  lines.emplace_back("FairShareDampeningFactor", std::to_string(settings.dampening));
  return lines;
}

const std::vector<std::string>& setting_keys() {
  static const std::vector<std::string> keys = [] {
    std::vector<std::string> all{
        "PriorityType",      "PrioritySiteFactorPlugin", "PrioritySiteFactorParameters",
        "ClusterName",       "AccountingStorageType",    "AccountingStorageTRES",
        "StateSaveLocation", "SelectTypeParameters"};
    for (const auto& setting : describe_settings({})) all.push_back(setting.first);
    return all;
  }();
  return keys;
}

void apply_setting(const std::string& key, const std::string& value, const Origin& origin,
                   SlurmConf& conf) {
  if (const auto stored = store_setting(key, value, conf); !stored) {
    conf.errors.push_back({origin, key, stored.error()});
    return;
  }
  const Origin earlier = std::exchange(conf.origins[key], origin);
  if (key == "PriorityParameters" && earlier.line > 0 && origin.line > 0) {
    conf.warnings.push_back({origin, key,
                             "replaces all of " + printable(earlier.file) + " line " +
                                 std::to_string(earlier.line) +
                                 "; to keep both, join them with a comma"});
  }
  for (std::string& doubt : doubts_about(key, value)) {
    conf.warnings.push_back({origin, key, std::move(doubt)});
  }
}

}  // namespace priority::inline io
