// SPDX-License-Identifier: GPL-2.0-or-later
#include "core/policy/keys.h"

#include <algorithm>
#include <array>

#include "core/formula/vocabulary.h"
#include "core/suffixes.h"
#include "priority/calendar.h"
#include "priority/text.h"

namespace priority {
namespace {

// The position of the text among the words.
Result<std::size_t> one_of(std::string_view text, const std::vector<std::string>& words) {
  std::string all;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (equals_ignoring_case(text, words[at])) return at;
    all += (at == 0 ? "" : words.size() == 2 ? " nor " : ", ") + quote(words[at]);
  }
  return failure(quote(text) + (words.size() == 2 ? " is neither " : " is none of ") + all +
                 suggestion(text, words));
}

template <Column kColumn>
Result<void> set_formula(Parameters& parameters, const KeyValue& value) {
  parameters.formulas[kColumn] = value.formula();
  return {};
}

template <auto kField, class Target>
Result<void> set_duration(Target& target, const KeyValue& value) {
  const auto seconds = parse_duration(value.text);
  if (!seconds) return failure(seconds.error());
  if (*seconds < 1) return failure("must be at least one second");
  target.*kField = *seconds;
  return {};
}

template <auto kField, class Target>
Result<void> set_duration_or_none(Target& target, const KeyValue& value) {
  if (!equals_ignoring_case(value.text, "none")) return set_duration<kField>(target, value);
  target.*kField = 0;
  return {};
}

template <auto kField, class Target>
Result<void> set_path(Target& target, const KeyValue& value) {
  if (value.text.empty()) return failure("needs a path");
  if (value.text.find_first_of(std::string_view("\n\0", 2)) != std::string_view::npos) {
    return failure("a path must be on one line; an indented line continues the one above");
  }
  target.*kField = value.text;
  return {};
}

Result<void> set_receipts_limit(Parameters& parameters, const KeyValue& value) {
  constexpr double kLeast = 64 * 1024;
  std::string size = lower(value.text);
  for (const std::string_view unit : {"ib", "b"}) {
    if (size.ends_with(unit)) size.resize(size.size() - unit.size());
  }
  const auto bytes = parse_amount(size);
  if (!bytes || *bytes > 1e18) return failure(quote(value.text) + " is not a size like 500M or 2G");
  if (*bytes < kLeast) return failure("must be at least 64K; to keep none, set keep_receipts=none");
  parameters.receipts_limit = static_cast<std::uint64_t>(*bytes);
  return {};
}

template <class Target>
Result<void> set_shares(Target& target, const KeyValue& value) {
  return one_of(value.text, {"assigned", "users"}).map([&](std::size_t at) {
    target.shares = at == 0 ? ShareSource::kAssigned : ShareSource::kUsers;
  });
}

Result<void> set_ledger_shares(LedgerRule& rule, const KeyValue& value) {
  if (value.text.find_first_of(".,") == std::string_view::npos) {
    return one_of(value.text, {"assigned", "users", "grants"}).map([&](std::size_t at) {
      rule.shares = at == 1 ? ShareSource::kUsers : ShareSource::kAssigned;
      rule.shares_by_grants = at == 2;
    });
  }
  Needs tables;
  for (const std::string_view part : split(value.written, ',')) {
    const Formula& column = rule.shares_columns.emplace_back(value.parse(part));
    const Need table = column.reads(Variable::kUserColumn) ? Need::kUserTable : Need::kAccountTable;
    if (column.inputs().size() != 1 || column.inputs()[0].text != lower(part) ||
        !column.needs().any(table) || tables.any(table)) {
      return failure(
          "write assigned, users, grants, account.COLUMN or user.COLUMN; or one column of each, "
          "with a comma between");
    }
    tables |= table;
  }
  return {};
}

Result<void> set_overdraft(LedgerRule& rule, const KeyValue& value) {
  const bool percent = value.text.ends_with('%');
  const auto part = equals_ignoring_case(value.text, "inf")
                        ? kInfinity
                        : parse_number(trim(value.text.substr(0, value.text.size() - percent)));
  if (!part || *part < 0) {
    return failure(quote(value.text) + " is neither inf nor a fraction of 0 or more, such as 0.25");
  }
  rule.overdraft = percent ? *part / 100 : *part;
  return {};
}

Result<void> set_when(SiteRule& rule, const KeyValue& value) {
  rule.when = value.formula();
  return {};
}

Result<void> set_say(SiteRule& rule, const KeyValue& value) {
  constexpr std::size_t kLongest = 500;
  if (value.text.starts_with('\'') || value.text.starts_with('"')) {
    return failure("its quote is not closed; outside single quotes, # starts a comment");
  }
  if (value.text.size() > kLongest) return failure("is over the limit of 500 bytes");
  rule.say = printable(on_one_line(trim(value.text)));
  return {};
}

Result<void> set_stop(SiteRule& rule, const KeyValue& value) {
  const std::string word = lower(value.text);
  return one_of(word == "true" ? "yes" : (word == "false" ? "no" : word), {"yes", "no"})
      .map([&](std::size_t at) { rule.stops = at == 0; });
}

Result<void> set_charge(LedgerRule& rule, const KeyValue& value) {
  rule.charge = value.formula();
  return {};
}

Result<void> set_reset(LedgerRule& rule, const KeyValue& value) {
  using enum ResetPeriod;
  constexpr std::array kPeriods{kNone, kDaily, kWeekly, kMonthly, kQuarterly, kYearly};
  return one_of(value.text, {"none", "daily", "weekly", "monthly", "quarterly", "yearly"})
      .map([&](std::size_t at) { rule.reset = kPeriods[at]; });
}

Result<void> set_per(LedgerRule& rule, const KeyValue& value) {
  return one_of(value.text, {"partition", "none"}).map([&](std::size_t at) {
    rule.per_partition = at == 0;
  });
}

constexpr auto kPolicyKeys = std::to_array<KeyRow<Parameters>>({
    {kColumnNames[kAge], set_formula<kAge>},
    {kColumnNames[kAssoc], set_formula<kAssoc>},
    {kColumnNames[kFairshare], set_formula<kFairshare>},
    {kColumnNames[kJobSize], set_formula<kJobSize>},
    {kColumnNames[kPartition], set_formula<kPartition>},
    {kColumnNames[kQos], set_formula<kQos>},
    {kColumnNames[kSite], set_formula<kSite>},
    {"usage_window", set_duration_or_none<&Parameters::usage_window>},
    {"shares", set_shares},
    {"account_data", set_path<&Parameters::account_data>},
    {"user_data", set_path<&Parameters::user_data>},
    {"partition_data", set_path<&Parameters::partition_data>},
    {"qos_data", set_path<&Parameters::qos_data>},
    {"calc_period", set_duration<&Parameters::calc_period>},
    {"publish_dir", set_path<&Parameters::publish_dir>},
    {"keep_receipts", set_duration_or_none<&Parameters::keep_receipts>},
    {"receipts_limit", set_receipts_limit},
    {"file", set_path<&Parameters::file>},
});

constexpr auto kLedgerKeys = std::to_array<KeyRow<LedgerRule>>({
    {"charge", set_charge},
    {"half_life", set_duration_or_none<&LedgerRule::half_life>},
    {"window", set_duration_or_none<&LedgerRule::window>},
    {"reset", set_reset},
    {"shares", set_ledger_shares},
    {"per", set_per},
    {"grants", set_path<&LedgerRule::grants>},
    {"overdraft", set_overdraft},
});

constexpr auto kRuleKeys = std::to_array<KeyRow<SiteRule>>({
    {"when", set_when},
    {"say", set_say},
    {"stop", set_stop},
});

}  // namespace

std::span<const KeyRow<Parameters>> policy_keys() { return kPolicyKeys; }

std::span<const KeyRow<LedgerRule>> ledger_keys() { return kLedgerKeys; }

std::span<const KeyRow<SiteRule>> rule_keys() { return kRuleKeys; }

std::vector<std::string_view> parameter_items(std::string_view text) {
  std::vector<std::string_view> items;
  std::size_t begin = 0;
  std::size_t depth = 0;
  bool quoted = false;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at == text.size() || (text[at] == ',' && depth == 0 && !quoted)) {
      if (const auto item = trim(text.substr(begin, at - begin)); !item.empty()) {
        items.push_back(item);
      }
      begin = at + 1;
    } else if (text[at] == '\'') {
      quoted = !quoted;
    } else if (!quoted) {
      if (text[at] == '(') ++depth;
      if (text[at] == ')' && depth > 0) --depth;
    }
  }
  return items;
}

std::optional<std::string_view> value_for(std::string_view key, std::string_view item) {
  const auto equals = item.find('=');
  if (equals == std::string_view::npos) return std::nullopt;
  if (!equals_ignoring_case(trim(item.substr(0, equals)), key)) return std::nullopt;
  return unquote_value(trim(item.substr(equals + 1)));
}

std::string parameter_value(std::string_view parameters, std::string_view key) {
  for (const std::string_view item : parameter_items(parameters)) {
    if (const auto value = value_for(key, item)) return std::string(*value);
  }
  return "";
}

std::string_view unquote_value(std::string_view value) {
  const bool quoted = value.size() >= 2 && value.front() == value.back() &&
                      (value.front() == '\'' || value.front() == '"');
  return quoted ? value.substr(1, value.size() - 2) : value;
}

}  // namespace priority
