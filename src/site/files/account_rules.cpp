// SPDX-License-Identifier: GPL-2.0-or-later
#include "site/files/account_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/conf/slurm_conf.h"
#include "io/trace/sacct_values.h"
#include "priority/calendar.h"
#include "priority/text.h"

namespace priority::site {
namespace {

// Keys that are read elsewhere, and those that have no bearing on which job starts when.
constexpr std::string_view kOtherRecordKeys =
    "account adminlevel classification cluster comment coordaccounts coordinator defacct "
    "defaultqos "
    "defaultwckey defqos defwckey descr description effectvusage fairshare flags gracetime "
    "grptresraw "
    "id levelfs lft limitfactor lineage maxtresrunmins name normshares normusage org organization "
    "parentid parid parname partition preempt preemptmode priority qos qoslevel qosraw rawusage "
    "rgt "
    "tresrunmins usagefactor usagethres user wckeys";

// The flags of a QOS that act only when a job is submitted, or on what a replay lists anyway.
constexpr std::string_view kOtherQosFlags =
    "denyonlimit enforceusagethreshold nodecay partitionmaxnodes partitionminnodes "
    "partitiontimelimit requiresreservation";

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

std::optional<double> limit_value(const Limit& limit, std::string_view text) {
  if (limit.measure == Limit::Measure::kWall) {
    const auto seconds = parse_slurm_time(text);
    return seconds ? std::optional(static_cast<double>(*seconds) / 60) : std::nullopt;
  }
  const auto count = parse_count(text, limit.counts_tres() && limit.tres == kMemory);
  return count ? std::optional(static_cast<double>(*count)) : std::nullopt;
}

Result<void> add_limits(Limit limit, const std::string& text, TresNames& tres,
                        std::vector<Limit>& limits) {
  const bool of_tres = limit.counts_tres();
  for (const std::string_view item : split(text, of_tres ? ',' : '\n')) {
    const std::size_t equals = of_tres ? item.find('=') : std::string_view::npos;
    const std::string_view number = item.substr(equals + 1);
    if (number == "-1") continue;
    const bool named = equals != std::string_view::npos && equals > 0;
    if (named) {
      const std::string name = lower(item.substr(0, equals));
      limit.tres = static_cast<std::uint32_t>(std::ranges::find(tres, name) - tres.begin());
      if (limit.tres == tres.size()) tres.push_back(name);
    }
    const auto value = named == of_tres ? limit_value(limit, number) : std::nullopt;
    // A replay reads no value of a budget or of a limit on one job.
    if (!value && !limit.is_budget() && !limit.is_per_job()) {
      return failure(fmt::format("{} {} is not {}", limit.name(false), quote(text),
                                 of_tres ? "a list like cpu=4,mem=8G" : "a whole number"));
    }
    limit.value = value.value_or(kInfinity);
    limits.push_back(limit);
  }
  return {};
}

void read_flags(const RecordValues& values, AccountRules& rules) {
  for (const std::string& flag : record_list(values, "flags")) {
    const auto* known = std::ranges::find_if(
        kQosFlags, [&](const auto& each) { return equals_ignoring_case(each.first, flag); });
    if (known != kQosFlags.end()) {
      rules.*known->second = true;
    } else if (!is_listed(kOtherQosFlags, flag)) {
      rules.unread["flag " + flag] = "yes";
    }
  }
}

}  // namespace

std::string record_key(std::string_view written) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kShorter{{
      {"perjob", ""},
      {"wallduration", "wall"},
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

Result<AccountRules> parse_rules(const RecordValues& values, TresNames& tres) {
  static const auto kinds = [] {
    std::map<std::string, Limit> by_key;
    for (const Limit& kind : kinds_of_limit()) {
      by_key[record_key(kind.name(false))] = by_key[record_key(kind.name(true))] = kind;
    }
    return by_key;
  }();
  AccountRules rules;
  for (const auto& [key, text] : values) {
    if (const auto kind = kinds.find(key); kind != kinds.end()) {
      if (auto added = add_limits(kind->second, text, tres, rules.limits); !added) {
        return failure(added.error());
      }
    } else if (!key.empty() && is_set(text) && !is_listed(kOtherRecordKeys, key)) {
      rules.unread[key] = text;
    }
  }
  read_flags(values, rules);
  rules.limit_factor = record_number(values, "limitfactor", 0).value_or(0);
  rules.usage_threshold = record_number(values, "usagethres", 0).value_or(0);
  rules.preempts = record_list(values, "preempt");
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

}  // namespace priority::site
