// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/parameters.h"

#include <algorithm>
#include <array>
#include <vector>

#include "priority/calendar.h"
#include "priority/text.h"

namespace priority {
namespace {

// Takes the text up to the first comma outside parentheses and quotes.
std::string_view take_item(std::string_view& text) {
  std::size_t depth = 0;
  bool quoted = false;
  std::size_t end = 0;
  for (; end < text.size(); ++end) {
    const char c = text[end];
    if (c == '\'') quoted = !quoted;
    if (quoted) continue;
    if (c == '(') ++depth;
    if (c == ')' && depth > 0) --depth;
    if (c == ',' && depth == 0) break;
  }
  const std::string_view item = trim(text.substr(0, end));
  text.remove_prefix(std::min(end + 1, text.size()));
  return item;
}

std::string_view unquote(std::string_view value) {
  const bool quoted = value.size() >= 2 && value.front() == '\'' && value.back() == '\'';
  return quoted ? value.substr(1, value.size() - 2) : value;
}

template <Column kColumn>
Result<void> set_formula(Parameters& parameters, std::string_view value) {
  auto formula = Formula::parse(value);
  if (!formula) return failure(formula.error());
  parameters.formulas[kColumn] = std::move(*formula);
  return {};
}

template <Time Parameters::*kField>
Result<void> set_duration(Parameters& parameters, std::string_view value) {
  const auto seconds = parse_duration(unquote(value));
  if (!seconds) return failure(seconds.error());
  if (*seconds < 1) return failure("must be at least one second");
  parameters.*kField = *seconds;
  return {};
}

template <Time Parameters::*kField>
Result<void> set_duration_or_none(Parameters& parameters, std::string_view value) {
  if (equals_ignoring_case(unquote(value), "none")) return {};
  return set_duration<kField>(parameters, value);
}

template <std::string Parameters::*kField>
Result<void> set_table(Parameters& parameters, std::string_view value) {
  parameters.*kField = unquote(value);
  if ((parameters.*kField).empty()) return failure("needs the path of a CSV file");
  return {};
}

Result<void> set_shares(Parameters& parameters, std::string_view value) {
  value = unquote(value);
  if (equals_ignoring_case(value, "users")) {
    parameters.shares = ShareSource::kUsers;
  } else if (!equals_ignoring_case(value, "assigned")) {
    const std::vector<std::string> sources{"assigned", "users"};
    return failure(quote(value) + " is neither 'assigned' nor 'users'" +
                   suggestion(value, sources));
  }
  return {};
}

struct Key {
  std::string_view name;
  Result<void> (*set)(Parameters&, std::string_view value);
};

constexpr auto kKeys = std::to_array<Key>({
    {kColumnNames[kAge], set_formula<kAge>},
    {kColumnNames[kAssoc], set_formula<kAssoc>},
    {kColumnNames[kFairshare], set_formula<kFairshare>},
    {kColumnNames[kJobSize], set_formula<kJobSize>},
    {kColumnNames[kPartition], set_formula<kPartition>},
    {kColumnNames[kQos], set_formula<kQos>},
    {kColumnNames[kSite], set_formula<kSite>},
    {"usage_window", set_duration_or_none<&Parameters::usage_window>},
    {"shares", set_shares},
    {"account_data", set_table<&Parameters::account_data>},
    {"user_data", set_table<&Parameters::user_data>},
    {"calc_period", set_duration<&Parameters::calc_period>},
});

std::vector<std::string> key_names() {
  std::vector<std::string> names;
  names.reserve(kKeys.size());
  for (const Key& key : kKeys) names.emplace_back(key.name);
  return names;
}

}  // namespace

Result<Parameters> Parameters::parse(std::string_view text) {
  Parameters parameters;
  std::vector<std::string> seen;
  while (!text.empty()) {
    const std::string_view item = take_item(text);
    if (item.empty()) continue;
    const auto equals = item.find('=');
    const std::string_view written = trim(item.substr(0, equals));
    const std::string key = lower(written);
    const auto* row =
        std::find_if(kKeys.begin(), kKeys.end(), [&](const Key& each) { return each.name == key; });
    if (row == kKeys.end()) {
      if (equals == std::string_view::npos && !seen.empty() && parse_number(item.substr(0, 1))) {
        return failure(seen.back() + ": " + quote(item) +
                       " follows a comma; a decimal number takes a point");
      }
      return failure("unknown key " + quote(written) + suggestion(key, key_names()));
    }
    if (equals == std::string_view::npos) return failure(key + ": needs '=' and a value");
    if (std::find(seen.begin(), seen.end(), key) != seen.end()) {
      return failure(key + ": repeated; this key is given twice");
    }
    seen.push_back(key);
    if (const auto done = row->set(parameters, trim(item.substr(equals + 1))); !done) {
      return failure(key + ": " + done.error());
    }
  }
  return parameters;
}

}  // namespace priority
