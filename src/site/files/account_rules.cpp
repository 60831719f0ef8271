// SPDX-License-Identifier: GPL-2.0-or-later
#include "site/files/account_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/trace/sacct_values.h"
#include "priority/calendar.h"
#include "priority/text.h"

namespace priority {
namespace {

struct CapKey {
  std::string_view name;
  Cap::Kind kind;
  Cap::Scope scope;
};

constexpr auto kCapKeys = [] {
  using enum Cap::Kind;
  using enum Cap::Scope;
  return std::to_array<CapKey>({
      {"GrpJobs", kJobs, kGroup},
      {"MaxJobs", kJobs, kPerUser},
      {"MaxJobsPerUser", kJobs, kPerUser},
      {"MaxJobsPerAccount", kJobs, kPerAccount},
      {"GrpJobsAccrue", kAccruing, kGroup},
      {"MaxJobsAccrue", kAccruing, kPerUser},
      {"MaxJobsAccruePerUser", kAccruing, kPerUser},
      {"MaxJobsAccruePerAccount", kAccruing, kPerAccount},
      {"GrpTRES", kTres, kGroup},
      {"MaxTRESPerUser", kTres, kPerUser},
      {"MaxTRESPerAccount", kTres, kPerAccount},
      {"GrpTRESRunMins", kRunMinutes, kGroup},
      {"MaxTRESRunMinsPerUser", kRunMinutes, kPerUser},
      {"MaxTRESRunMinsPerAccount", kRunMinutes, kPerAccount},
      {"GrpTRESMins", kBudget, kGroup},
      {"GrpSubmitJobs", kSubmitted, kGroup},
      {"MaxSubmitJobs", kSubmitted, kPerUser},
      {"MaxSubmitJobsPerUser", kSubmitted, kPerUser},
      {"MaxSubmitJobsPerAccount", kSubmitted, kPerAccount},
  });
}();

constexpr std::array<std::string_view, 5> kUnreadRuleKeys{
    "GrpWall", "PreemptExemptTime", "UsageThreshold", "MinPrioThreshold", "LimitFactor"};

std::string record_text(const RecordValues& values, const std::string& key) {
  const auto found = values.find(key);
  return found == values.end() || found->second == "-1" ? "" : found->second;
}

std::vector<std::string> record_list(const RecordValues& values, const std::string& key) {
  const std::string text = lower(record_text(values, key));
  std::vector<std::string> names;
  for (const std::string_view name : split(text, ',')) {
    names.emplace_back(name.substr(name.starts_with('+') ? 1 : 0));
  }
  return names;
}

Result<void> add_caps(const CapKey& key, const std::string& text, std::vector<Cap>& caps) {
  const bool of_tres = key.name.find("TRES") != std::string_view::npos;
  for (const std::string_view item : split(text, of_tres ? ',' : '\n')) {
    const std::size_t equals = of_tres ? item.find('=') : std::string_view::npos;
    const std::string tres = equals == std::string_view::npos ? "" : lower(item.substr(0, equals));
    const std::string_view number = item.substr(equals + 1);
    if (number == "-1") continue;
    // A budget can be larger than any one job's count, and only its presence matters.
    const auto count = key.kind == Cap::Kind::kBudget ? 0 : parse_count(number, tres == "mem");
    if (!count || of_tres == tres.empty()) {
      return failure(fmt::format("{} {} is not {}", key.name, quote(text),
                                 of_tres ? "a list like cpu=4,mem=8G" : "a whole number"));
    }
    caps.push_back({key.name, key.kind, key.scope, tres, static_cast<double>(*count)});
  }
  return {};
}

}  // namespace

std::string record_key(std::string_view written) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kShorter{{
      {"peruser", "pu"},
      {"peraccount", "pa"},
      {"peracct", "pa"},
      {"submitjobs", "submit"},
      {"threshold", "thres"},
      {"parentname", "parname"},
      {"defaultaccount", "defacct"},
      {"rawshares", "fairshare"},
  }};
  std::string key = lower(trim(written));
  std::erase(key, ' ');
  for (const auto& [ending, shorter] : kShorter) {
    if (const std::size_t at = key.find(ending); at != std::string::npos) {
      key.replace(at, ending.size(), shorter);
    }
  }
  return key == "shares" || key == "share" ? "fairshare" : key;
}

Result<double> record_number(const RecordValues& values, const std::string& key, double fallback) {
  const std::string value = record_text(values, key);
  if (value.empty()) return fallback;
  const double parsed = parse_number(value).value_or(-1);
  if (parsed < 0 || parsed > 0xffffffff) {
    return failure(fmt::format("{} {} is not a number from 0 to 4294967295", key, quote(value)));
  }
  return parsed;
}

Result<AccountRules> AccountRules::parse(const RecordValues& values) {
  static const auto keys = [] {
    std::map<std::string, const CapKey*> by_key;
    for (const CapKey& each : kCapKeys) by_key[record_key(each.name)] = &each;
    return by_key;
  }();
  AccountRules rules;
  for (const auto& [key, text] : values) {
    const auto found = keys.find(key);
    if (found == keys.end()) continue;
    if (auto added = add_caps(*found->second, text, rules.caps); !added) {
      return failure(added.error());
    }
  }
  for (const std::string_view name : kUnreadRuleKeys) {
    if (record_text(values, record_key(name)).find_first_of("123456789") != std::string::npos) {
      rules.others.push_back(name);
    }
  }
  rules.preempts = record_list(values, "preempt");
  rules.flags = record_list(values, "flags");
  rules.preempt_mode = lower(record_text(values, "preemptmode"));
  if (rules.preempt_mode == "cluster") rules.preempt_mode.clear();
  if (const std::string grace = record_text(values, "gracetime"); !grace.empty()) {
    // A bare number is seconds here, not minutes.
    const auto seconds = parse_slurm_time(parse_number(grace) ? "0:" + grace : grace);
    if (!seconds) return failure("GraceTime " + quote(grace) + " is not a time like 00:02:00");
    rules.grace = *seconds;
  }
  return rules;
}

bool AccountRules::has_flag(std::string_view flag) const {
  return std::find(flags.begin(), flags.end(), flag) != flags.end();
}

}  // namespace priority
